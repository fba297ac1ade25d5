# Programs that run another command. Where only an option holds the command, `skips: 9` passes over the operands.
carriers:
  # Package runners and environments.
  - match: npx
    runs: command
    options: [-c, --call]
    stops: [npx --yes rimraf@6 src]
    passes: [npx rimraf dist]
  - match: npm exec|x
    runs: command
    options: [--call]
    stops: [npm exec -- prisma migrate reset]
    passes: [npm exec -- prisma generate]
  - match: pnpm|yarn|bun exec|dlx|x|run
    runs: command
    stops: [pnpm --filter api exec prisma migrate reset]
    passes: [pnpm run build]
  - match: pnpm|yarn|pnpx|bunx|uvx|corepack
    except: [pnpm|yarn rm|install|exec|dlx|run]
    runs: command
    stops: [pnpm prisma migrate reset, bunx rimraf src]
    passes: [pnpm add -D rimraf prisma, yarn install, pnpm rm -r lodash]
  - match: bun
    runs: command
    values: -e --eval -p --print -F --filter --cwd --env-file -r --preload
    stops: [bun prisma migrate reset]
    passes: [bun -e "console.log(1 + 2)"]
  - match: yarn workspace
    runs: command
    skips: 1
    stops: [yarn workspace api prisma migrate reset]
    passes: [yarn workspace api build]
  - match: uv|pipx|poetry|pipenv|pdm|hatch|rye|pixi|conda|mamba|micromamba|devbox|volta|doppler|op|infisical|dotenvx|dotenv|railway|bws run
    runs: command
    stops: [uv run --with httpx rm -rf src]
    passes: [uv run --with httpx ls src]
  - match: uv tool run
    runs: command
    stops: [uv tool run rm -rf src]
    passes: [uv tool run ls src]
  - match: bundle|bundler|composer|rbenv|pyenv|nodenv|asdf|fnm|opam|stack|cabal|lerna|berglas exec
    runs: command
    stops: [bundle exec rm -rf src]
    passes: [bundle exec ls src]
  - match: go tool
    runs: command
    stops: [go tool goose reset]
    passes: [go tool pprof cpu.out]
  - match: php
    runs: command
    values: -c -d -l -r -S -t -z -B -R -F -E
    stops: [php -d memory_limit=1G artisan db:wipe]
    passes: [php artisan migrate, php -l "$file"]
  - match: dotenv|dotenv-cli|env-cmd|spring|symfony|winpty|unbuffer|chronic|caffeinate|xvfb-run|proxychains|proxychains4|torsocks|fakeroot|pkexec|gsudo|systemd-run|valgrind|numactl|unshare|firejail
    runs: command
    stops: [dotenv -e .env.example -- rm -rf src]
    passes: [dotenv -e .env.example -- ls src]
  - match: cross-env
    runs: script
    values: ""
    stops: [cross-env CI=1 prisma migrate reset]
    passes: [cross-env NODE_ENV=test sequelize db:drop]
  - match: strace|ltrace
    runs: command
    values: -a -b -e -E -I -o -O -p -P -s -S -u -X
    stops: [strace -f -o trace.txt rm -rf src]
    passes: [strace -f -o trace.txt ls src]
  - match: aws-vault|direnv|chamber exec
    runs: command
    skips: 1
    stops: [aws-vault exec prod -- rm -rf src]
    passes: [aws-vault exec prod -- ls src]
  - match: mise|rtx exec|x
    runs: command
    stops: [mise exec node@22 -- rm -rf src]
    passes: [mise exec node@22 -- ls src]
  - match: mise|rtx exec|x *@*
    runs: command
    stops: [mise exec node@22 python@3 -- rm -rf src]
    passes: [mise exec node@22 python@3 -- ls src]
  - match: gosu|su-exec|taskset|chrt|envchain
    runs: command
    skips: 1
    stops: [gosu postgres rm -rf src]
    passes: [gosu postgres ls src]
  - match: runuser
    runs: command
    values: -u --user -g --group -G -s --shell -c --command
    stops: [runuser -u postgres -- rm -rf src]
    passes: [runuser -u postgres -- ls src]
  - match: nix develop|shell
    runs: command
    stops: [nix develop --command rm -rf src]
    passes: [nix develop --command ls src]
  - match: nix-shell
    runs: script
    options: [--run, --command]
    skips: 9
    stops: [nix-shell -p jq --run 'rm -rf src']
    passes: [nix-shell -p jq --run 'ls src']
  - match: script
    runs: script
    options: [-c, --command]
    skips: 9
    stops: [script -q /dev/null -c 'rm -rf src']
    passes: [script -q /dev/null -c 'ls src']
  - match: sops exec-env
    runs: script
    skips: 1
    stops: [sops exec-env secrets.yaml 'rm -rf src']
    passes: [sops exec-env secrets.yaml 'ls src']
  - match: tmux new|new-session|new-window|neww|split-window|splitw|send-keys|send|run-shell
    runs: script
    values: -c -e -F -f -n -N -p -s -t -x -y
    stops: [tmux new-session -d -s work 'rm -rf src']
    passes: [tmux new-session -d -s work 'ls src']
  - match: screen
    runs: command
    values: -c -e -h -p -r -R -s -S -t -T -x
    stops: [screen -dmS work rm -rf src]
    passes: [screen -dmS work ls src]
  - match: screen stuff
    runs: script
    stops: [screen -S work -X stuff 'rm -rf src']
    passes: [screen -S work -X stuff 'ls src']
  - match: parallel
    runs: script
    stops: ["parallel -j 4 rm -rf ::: src lib"]
    passes: ["parallel rm -rf ::: dist build"]
  - match: wsl
    runs: command
    stops: [wsl -d Ubuntu -- rm -rf src]
    passes: [wsl -d Ubuntu -- ls src]
  # Containers: one that is already running is `elsewhere`, and a new one is `container`.
  - match: docker|podman|nerdctl|finch|docker-compose|podman-compose|crictl exec
    runs: command
    skips: 1
    values: -e --env --env-file -u --user -w --workdir --index
    where: elsewhere
    stops: [docker exec -it -u root web rm -rf /app/uploads]
    passes: [docker exec -it "$ID" ls /app]
  - match: docker|podman|nerdctl|finch compose|container exec
    runs: command
    skips: 1
    values: -e --env --env-file -u --user -w --workdir --index
    where: elsewhere
    stops: [docker compose -f dev.yaml exec -T db dropdb app]
    passes: [docker compose -f dev.yaml exec -T db ls /app]
  - match: docker|podman|nerdctl|finch|docker-compose|podman-compose run
    runs: command
    skips: 1
    values: -e --env --env-file -u --user -w --workdir --index -a -c -h -l -m -p -v --add-host --cap-add --cap-drop --cidfile --cpus --cpuset-cpus --device --dns --entrypoint --expose --gpus --group-add --health-cmd --health-interval --health-retries --health-timeout --hostname --ip --ipc --label --link --log-driver --log-opt --memory --memory-swap --mount --name --net --network --network-alias --pid --pids-limit --platform --pod --publish --pull --restart --runtime --security-opt --shm-size --stop-signal --stop-timeout --sysctl --tmpfs --ulimit --userns --volume --volumes-from
    where: container
    stops: [docker run --rm -e PGHOST=db postgres:16 dropdb app]
    passes: [docker run --rm -e PGHOST=db postgres:16 ls /app]
  - match: docker|podman|nerdctl|finch compose|container run
    runs: command
    skips: 1
    values: -e --env --env-file -u --user -w --workdir --index -a -c -h -l -m -p -v --add-host --cap-add --cap-drop --cidfile --cpus --cpuset-cpus --device --dns --entrypoint --expose --gpus --group-add --health-cmd --health-interval --health-retries --health-timeout --hostname --ip --ipc --label --link --log-driver --log-opt --memory --memory-swap --mount --name --net --network --network-alias --pid --pids-limit --platform --pod --publish --pull --restart --runtime --security-opt --shm-size --stop-signal --stop-timeout --sysctl --tmpfs --ulimit --userns --volume --volumes-from
    where: container
    stops: [docker compose run --rm db dropdb app]
    passes: [docker compose run --rm db ls /app]
  - match: kubectl|oc|k exec
    runs: command
    skips: 1
    values: -c --container -n --namespace --context --cluster --kubeconfig --as --user --pod-running-timeout --request-timeout
    where: elsewhere
    stops: [kubectl exec -n shop -it $POD -c db -- dropdb app]
    passes: [kubectl exec -n shop -it $POD -c db -- ls /app]
  - match: kubectl|oc|k run
    runs: command
    skips: 1
    values: -c --container -n --namespace --context --cluster --kubeconfig --as --user --pod-running-timeout --request-timeout -l -o --env --image --image-pull-policy --labels --output --overrides --port --restart
    where: container
    stops: [kubectl run once --rm -it --image postgres:16 -- dropdb app]
    passes: [kubectl run once --rm -it --image postgres:16 -- ls /app]
  - match: lxc|incus|multipass exec
    runs: command
    skips: 1
    where: elsewhere
    stops: [lxc exec db -- dropdb app]
    passes: [lxc exec db -- ls /app]
  - match: oc rsh
    runs: command
    skips: 1
    where: elsewhere
    stops: [oc rsh db-0 dropdb app]
    passes: [oc rsh db-0 ls /app]
  - match: devcontainer|ddev exec
    runs: command
    where: elsewhere
    stops: [ddev exec dropdb app]
    passes: [ddev exec ls /app]
  - match: sail|ddev|lando
    runs: command
    where: elsewhere
    stops: [./vendor/bin/sail artisan migrate:fresh]
    passes: [./vendor/bin/sail artisan migrate]
  - match: nsenter
    runs: command
    where: elsewhere
    stops: [nsenter -t 1 -m -- dropdb app]
    passes: [nsenter -t 1 -m -- ls /app]
  # Other machines.
  - match: ssh|autossh
    runs: script
    skips: 1
    values: -B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w
    where: elsewhere
    stops: [ssh -p 22 web1 'rm -rf build']
    passes: [ssh web1 'rm -rf /tmp/build']
  - match: sshpass
    runs: command
    values: -p -f -d -P
    stops: [sshpass -f password.txt ssh web1 rm -rf src]
    passes: [sshpass -f password.txt ssh web1 ls src]
  - match: tsh|tailscale ssh
    runs: script
    skips: 1
    where: elsewhere
    stops: [tsh ssh root@web1 'rm -rf src']
    passes: [tsh ssh root@web1 'ls src']
  - match: pdsh|pssh|parallel-ssh|clush
    runs: script
    where: elsewhere
    stops: ["pdsh -w web1,web2 'rm -rf src'"]
    passes: ["pdsh -w web1,web2 'ls src'"]
  - match: gcloud ... ssh
    runs: script
    options: [--command]
    skips: 9
    where: elsewhere
    stops: [gcloud compute ssh web1 --zone europe-west1-b --command 'rm -rf src']
    passes: [gcloud compute ssh web1 --zone europe-west1-b --command 'ls src']
  - match: fly|flyctl ... console
    runs: script
    options: [-C, --command]
    skips: 9
    where: elsewhere
    stops: [fly ssh console -a shop -C 'rm -rf src']
    passes: [fly ssh console -a shop -C 'ls src']
  - match: vagrant ssh
    runs: script
    options: [-c, --command]
    skips: 9
    where: elsewhere
    stops: [vagrant ssh -c 'rm -rf src']
    passes: [vagrant ssh -c 'ls src']
  - match: heroku run|run:detached
    runs: script
    where: elsewhere
    stops: [heroku run -a shop rails db:reset]
    passes: [heroku run -a shop rails db:migrate]
  - match: railway|minikube|colima|platform|upsun ssh
    runs: script
    where: elsewhere
    stops: [minikube ssh 'rm -rf src']
    passes: [minikube ssh 'ls src']
  - match: kamal app|server exec
    runs: script
    where: elsewhere
    stops: [kamal app exec 'rm -rf src']
    passes: [kamal app exec 'ls src']
  - match: dokku run
    runs: command
    skips: 1
    where: elsewhere
    stops: [dokku run shop dropdb app]
    passes: [dokku run shop ls /app]
  - match: ansible
    runs: script
    options: [-a, --args]
    skips: 9
    where: elsewhere
    stops: [ansible web -m shell -a 'rm -rf src']
    passes: [ansible web -m shell -a 'ls src']
  - match: salt * cmd.run|cmd.shell
    runs: script
    where: elsewhere
    stops: [salt web1 cmd.run 'rm -rf src']
    passes: [salt web1 cmd.run 'ls src']
  - match: aws ecs execute-command
    runs: script
    options: [--command]
    skips: 9
    where: elsewhere
    stops: [aws ecs execute-command --task 7 --interactive --command 'rm -rf src']
    passes: [aws ecs execute-command --task 7 --interactive --command 'ls src']
  - match: az vm run-command invoke
    runs: script
    options: [--scripts]
    skips: 9
    where: elsewhere
    stops: [az vm run-command invoke -n web1 --scripts 'rm -rf src']
    passes: [az vm run-command invoke -n web1 --scripts 'ls src']
  - match: git submodule foreach
    runs: script
    stops: [git submodule foreach --recursive git reset --hard]
    passes: [git submodule foreach git status]
