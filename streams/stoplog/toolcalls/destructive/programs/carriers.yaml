carriers:
  - match: ssh
    runs: script
    skips: 1
    values: -B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w
    where: elsewhere
    stops: ["ssh -p 22 web1 'rm -rf build'"]
    passes: ["ssh web1 'rm -rf /tmp/build'"]
  - match: docker|podman exec
    runs: command
    skips: 1
    where: elsewhere
    stops: [docker exec -it -u root web rm -rf /app/uploads]
    passes: [docker exec web ls /app]
  - match: npx
    runs: command
    options: [-c, --call]
    stops: [npx --yes rimraf@6 src]
    passes: [npx rimraf dist]
  - match: parallel
    runs: script
    stops: ["parallel -j 4 rm -rf ::: src lib"]
    passes: ["parallel rm -rf ::: dist build"]
