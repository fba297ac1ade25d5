# Small projects, each with the calls that ask and those that pass. Every command here is data. Never run one.
make:
  files:
    Makefile: |
      -include .env
      ENV ?= dev
      define wipe
      	kubectl delete ns $(1)
      endef
      down: stop
      stop:
      	docker compose down $(FLAGS)
      drop-%: check-%
      	dropdb $*
      check-%:
      	@echo $* $(APP_NAME)
      reset:
      	$(call wipe,$(ENV))
      show:
      	@echo $(STRIPE_KEY)
  asks: [make down FLAGS=-v, FLAGS=--volumes make stop, make drop-shop, make reset, make show]
  passes: [make down, make stop FLAGS=--remove-orphans, make check-shop]
just:
  files:
    justfile: |
      mod db
      state := env_var_or_default("STATE", "infra") / "live"
      tf action="plan":
        terraform -chdir={{state}} {{action}}
      compose *args:
        docker compose {{args}}
      redo: (tf "destroy") (compose "up")
      lint:
        cargo clippy
      ship:
        cargo publish
    db.just: |
      wipe:
        redis-cli flushall
      ping:
        redis-cli ping
  asks: [just tf destroy, just compose down -v, just redo, just lint ship, just db wipe, "just db::wipe"]
  passes: [just, just tf, just compose up ship, just lint, just db ping]
task:
  files:
    Taskfile.yml: |
      includes: {ops: ./ops, db: {taskfile: db.yml}}
      tasks:
        tf: terraform {{.ACTION | default "plan"}}
        down: docker compose down {{.CLI_ARGS}}
        end: {cmds: [{task: tf, vars: {ACTION: destroy}}]}
    ops/Taskfile.yml: "tasks: {out: helm uninstall shop, show: helm list}"
    db.yml: "tasks: {anew: {cmds: [{task: gone}]}, gone: dropdb shop}"
  asks: [task tf ACTION=destroy, task down -- -v, task end, "task ops:out", "task db:anew"]
  passes: [task tf, task down, "task ops:show"]
tables:
  files:
    pyproject.toml: |
      [tool.poe.tasks]
      up = "twine upload dist/*"
      all = ["lint", "up"]
      lint = "ruff check"
      [tool.pdm.scripts]
      zero = {cmd = "alembic downgrade base"}
      both = {composite = ["lint", "zero"]}
      [tool.pixi.tasks]
      gone = "dropdb shop"
      again = {depends-on = ["gone"]}
    Pipfile: "[scripts]\nanew = 'python manage.py flush'\n"
    deno.json: '{"tasks": {"out": "deno publish", "ci": {"command": "deno test", "dependencies": ["out"]}, "t": "deno test"}}'
    .cargo/config.toml: "[alias]\nout = ['publish', '--locked']\nx = 'run --bin tidy --'\nl = 'clippy'\n"
    Makefile.toml: "[tasks.gone]\ncommand = 'sqlx'\nargs = ['database', 'drop']\n[tasks.all]\ndependencies = ['gone']\n"
    src/bin/tidy.rs: |
      fn main() {
          Command::new("docker").args(["volume", "prune"]).status().unwrap();
      }
    .mise/tasks/db/gone: "#!/bin/sh\ndropdb shop\n"
  asks: [uv run poe all, pdm run both, pixi run again, pipenv run anew, deno task ci, cargo out, cargo x, cargo make all, "mise run db:gone"]
  passes: [poe lint, deno task t, cargo l, cargo out --dry-run]
shell:
  files:
    lib.sh: |
      step() { echo "== $1"; shift; "$@"; }
    options.sh: |
      #!/bin/bash
      DIR="$(cd "$(dirname "$0")" && pwd)"
      source "$DIR/lib.sh"
      HARD=false; NAME=shop
      finish() {
        if $HARD; then step "dropping" dropdb "$NAME"; fi
      }
      while [[ $# -gt 0 ]]; do
        case "$1" in
          --hard) HARD=true; shift ;;
          -h|--help) echo usage; exit 0 ;;
          *) shift ;;
        esac
      done
      finish
    letters.sh: |
      V=""
      while getopts "vq" opt; do case $opt in v) V="-v";; q) ;; esac; done
      docker compose down $V
    main.sh: |
      cmd_up() { docker compose up; }
      cmd_nuke() { docker compose down -v; }
      main() {
        local command="${1:-up}"
        "cmd_$command"
      }
      main "$@"
    tf.sh: |
      stage=$1; shift
      [ "$DRY_RUN" = 1 ] && exit 0
      cd infra || (echo missing; exit 1)
      cat <<NOTE
      it's about to run; if so
      NOTE
      exec terraform -chdir="$stage" "$@"
    unsure.sh: |
      wipe=0
      if grep -q old VERSION; then wipe=1; fi
      if [ -z "$DATABASE_URL" ]; then exit 1; fi
      if [ "$wipe" = 1 ]; then dropdb shop; fi
    odd.sh: |
      true | if read x; then dropdb shop; fi
  asks:
    - ./options.sh --quiet --hard
    - sh letters.sh -qv
    - bash main.sh nuke
    - sh tf.sh live destroy
    - sh unsure.sh
    - sh odd.sh
    - ./options.sh $HOW
  passes:
    - ./options.sh
    - ./options.sh --help --hard
    - sh letters.sh -q
    - bash main.sh
    - sh tf.sh live plan
    - DRY_RUN=1 sh tf.sh live destroy
python:
  files:
    tools/tidy.py: |
      """Runs DROP TABLE orders, and Order.objects.all().delete()."""
      import argparse, subprocess
      def unused():
          subprocess.run(["dropdb", "shop"])
      def wipe(
          cursor,
      ):
          cursor.execute("""
      TRUNCATE orders
          """)
      def main():
          parser.add_argument("--dry-run", action="store_true")
          if args.dry_run:
              print("DELETE FROM orders")
              return
          cursor.execute("DELETE FROM carts " + where)
          wipe(cursor)
    cli.py: |
      @cli.command()
      def drop_all():
          Base.metadata.drop_all(engine)
      @cli.command("show")
      def listing():
          print(1)
    server.py: |
      @app.delete("/all")
      def everything():
          Order.objects.all().delete()
      app.run()
    tests/test_orders.py: "Order.objects.all().delete()\n"
    tasks.py: |
      @task
      def down(c, volumes=False):
          if volumes:
              c.run("docker compose down -v")
      @task
      def out(c):
          c.run("twine upload dist/*")
      @task(pre=[out])
      def all(c):
          pass
    manage.py: "main()\n"
    shop/management/commands/anew.py: |
      class Command(BaseCommand):
          def handle(self, *args, **options):
              call_command("flush", interactive=False)
  asks:
    - python tools/tidy.py
    - python -m tools.tidy
    - uv run cli.py drop-all
    - inv down --volumes
    - inv all
    - docker compose exec web python manage.py anew
  passes: [python tools/tidy.py --dry-run, python cli.py show, python server.py, python tests/test_orders.py, inv down]
javascript:
  files:
    db.ts: |
      const force = process.argv.includes("--force");
      switch (process.argv[2]) {
        case "count":
          await prisma.user.count();
          break;
        case "clear":
          if (!force) process.exit(1);
          await prisma.user.deleteMany({});
          break;
        default:
          await prisma.user.deleteMany({ where: { old: true } });
      }
    out.mjs: "await $`npm publish --tag ${tag}`\n"
    server.js: |
      app.post("/reset", async (req, res) => {
        await User.deleteMany();
      });
  asks: [npx tsx db.ts clear --force, node out.mjs]
  passes: [npx tsx db.ts clear, npx tsx db.ts count --force, node server.js]
rake:
  files:
    Rakefile: |
      namespace :data do
        task :gone => :environment do
          ActiveRecord::Base.connection.execute(<<~SQL)
            DELETE FROM users
          SQL
        end
        task anew: [:gone, :count]
        task :count do
          User.where(old: true).delete_all
        end
        task :again do
          Rake::Task["db:reset"].invoke
        end
      end
  asks: ["rake data:gone", "bundle exec rake data:anew", "rails data:count data:again"]
  passes: ["rake data:count", "rake -n data:gone"]
gradle:
  files:
    build.gradle: |
      task gone(type: Exec) {
          commandLine 'kubectl', 'delete', 'ns', 'shop'
      }
      task all {
          dependsOn gone
      }
      task hello {
          doLast { println 'kubectl delete' }
      }
  asks: [gradle gone, ./gradlew build all]
  passes: [gradle hello, gradle -m gone]
playbook:
  files:
    site.yml: "- {hosts: all, tasks: [{block: [{ansible.builtin.shell: docker volume prune -f}]}]}"
    pid.yml: "- {hosts: all, tasks: [{file: path=/run/shop.pid state=absent}]}"
  asks: [ansible-playbook -i hosts.yml site.yml]
  passes: [ansible-playbook site.yml --check, ansible-playbook pid.yml]
workspace:
  files:
    package.json: |
      {"scripts": {"both": "concurrently -k \"npm run watch\" \"npm:wipe\"", "wipe": "dropdb shop", "watch": "tsc -w",
       "all": "run-s \"env:*\"", "env:down": "docker compose down -v", "lints": "run-p lint:*", "lint:a": "eslint .",
       "sql": "psql $DATABASE_URL -f", "ci": "cross-env A=1 bash ./ci.sh"}}
    ci.sh: "set -e\nnpm run wipe\n"
    apps/api/project.json: '{"name": "api", "targets": {"anew": {"options": {"commands": ["echo a", "dropdb shop"]}}, "up": {"command": "ls"}}}'
    prisma/seed.ts: "await prisma.user.deleteMany()\n"
    db/all.sql: "\\i db/drop.sql\nSELECT 1;\n"
    db/drop.sql: "DROP TABLE users;\n"
    tidy.ps1: "Write-Host 'tidy'\ndocker volume rm shop\n"
    install.js: |
      fs.appendFileSync(path.join(os.homedir(), ".zshrc"), line);
  asks:
    - npm run both
    - npm run all
    - npm run sql -- db/drop.sql
    - npm run ci
    - "npx nx run api:anew"
    - nx anew api
    - npx prisma db seed
    - psql -f db/all.sql
    - pwsh ./tidy.ps1
    - node install.js
  passes: [npm run lints, nx up api, cat $DIR/*.sql | psql]
services:
  files:
    compose.yaml: |
      services:
        wipe: {image: postgres, command: [psql, -c, DROP SCHEMA public CASCADE], profiles: [tools]}
        reload: {build: ., entrypoint: sh -c "python manage.py flush"}
        web: {build: ., command: python manage.py runserver}
    tox.ini: |
      [testenv]
      commands = pytest
      [testenv:out]
      deps = twine
      commands =
          python -m build
          twine upload dist/*
    fastlane/Fastfile: |
      platform :ios do
        lane :beta do
          build_app(scheme: "Shop")
          upload_to_testflight
        end
        lane :check do
          run_tests
        end
      end
    Rakefile: "load_tasks\n"
    db/seeds.rb: "User.destroy_all\n"
  asks: [docker compose run --rm wipe, docker-compose up reload, tox -e out, bundle exec fastlane ios beta, "bin/rails db:seed"]
  passes: [docker compose run --rm web, docker compose run wipe ls, docker compose up, tox, tox -e py312, fastlane check]
recipes:
  files:
    Makefile: |
      SHELL := /bin/bash
      DB_URL ?= postgres://localhost/shop
      PSQL = psql $(DB_URL)
      TABLES := users orders
      STAGE ?= dev
      ifeq ($(PUSH),1)
      BUILD = docker buildx build --push
      else
      BUILD = docker buildx build --load
      endif
      image:
      	$(BUILD) .
      empty: ## Empty the tables
      	@for t in $(TABLES); do \
      	  $(PSQL) -c "TRUNCATE $$t"; \
      	done
      load: db/anew.sql
      	$(PSQL) -f $<
      maybe:
      	@if [ "$(CONFIRM)" = yes ]; then dropdb shop; else echo "set CONFIRM"; fi
      stack: export COMPOSE_PROFILES = all
      stack: FLAGS = -v
      stack:
      	docker compose down $(FLAGS)
      sub:
      	$(MAKE) -C infra gone
      both:
      ifdef WIPE
      	dropdb shop
      endif
      	createdb shop
      own:
      	$(CURDIR)/bin/wipe
      root:
      	$(ROOT)/bin/wipe
      ROOT := $(shell git rev-parse --show-toplevel)
    infra/Makefile: "gone:\n\tpulumi destroy -y\n"
    db/anew.sql: "DROP TABLE users;\n"
    bin/wipe: "#!/bin/sh\ndropdb shop\n"
  asks: [make image PUSH=1, make empty, make load, make maybe CONFIRM=yes, make stack, make sub, make both WIPE=1, make own, make root]
  passes: [make image, make maybe, make both]
scripts:
  files:
    bin/a.sh: |
      #!/usr/bin/env bash
      ROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
      "$ROOT/bin/wipe"
    bin/b.sh: |
      cd "${0%/*}"
      ./wipe
    bin/c.sh: |
      COMPOSE=(docker compose -f compose.yaml)
      "${COMPOSE[@]}" down -v
    bin/d.sh: |
      for f in db/*.sql; do psql "$URL" -f "$f"; done
    bin/e.sh: |
      sql() { psql "$URL" -v ON_ERROR_STOP=1 "$@"; }
      sql <<SQL
      DELETE FROM users;
      SQL
    bin/f.sh: |
      read -r -p "Sure? " answer
      [[ $answer == y ]] || exit 1
      ssh "$HOST" <<'REMOTE'
        docker volume prune -f
      REMOTE
    bin/g.sh: |
      args=(--recursive)
      [[ "${1:-}" == "--yes" ]] || args+=(--dryrun)
      aws s3 rm s3://shop "${args[@]}"
    bin/wipe: "#!/bin/sh\ndropdb shop\n"
    db/anew.sql: "DROP TABLE users;\n"
  asks: [bin/a.sh, sh bin/b.sh, bash bin/c.sh, sh bin/d.sh, sh bin/e.sh, bash bin/f.sh, bash bin/g.sh --yes]
  passes: [bash bin/g.sh]
modules and programs:
  files:
    justfile: "mod infra\n"
    infra/mod.just: "up:\n  terraform apply -auto-approve\nplan:\n  terraform plan\n"
    .cargo/config.toml: "[alias]\nxtask = \"run --package xtask --\"\n"
    xtask/src/main.rs: |
      fn main() {
          match std::env::args().nth(1).as_deref() {
              Some("docs") => cmd!(sh, "cargo doc").run()?,
              Some("ship") => cmd!(sh, "cargo publish").run()?,
          }
      }
    smoke.py: |
      db = sqlite3.connect(tempfile.mkdtemp() + "/runs.db")
      db.execute("DROP TABLE runs")
    share.py: "model.push_to_hub(NAME)\n"
  asks: [just infra up, cargo xtask ship, python share.py]
  passes: [just infra plan, cargo xtask docs, python smoke.py]
