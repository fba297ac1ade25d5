# The commands of frameworks and migration tools that reset a database or roll it all the way back.
# One step back passes, and so does a command that is aimed at the framework's test database.
commands:
  # JavaScript.
  - match: prisma migrate reset
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [npx prisma migrate reset --force]
    passes: [npx prisma migrate dev]
  - match: npm run prisma migrate reset
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [npm run prisma -- migrate reset]
    passes: [npm run prisma -- migrate dev]
  - match: prisma db push
    with: [--force-reset|--accept-data-loss]
    class: data
    reason: would change the schema even where that loses data. Write a migration, and read it first.
    stops: [prisma db push --force-reset]
    passes: [prisma db push]
  - match: drizzle-kit push*
    with: [--force]
    class: data
    reason: would change the schema even where that loses data. Write a migration, and read it first.
    stops: [drizzle-kit push --force]
    passes: [drizzle-kit push]
  - match: knex migrate:rollback
    with: [--all]
    unless: [NODE_ENV=test|--env=test]
    class: data
    reason: would roll back every migration, which drops the tables and their data. Go back one step at a time.
    stops: [knex migrate:rollback --all]
    passes: [knex migrate:rollback]
  - match: sequelize|sequelize-cli db:drop|db:migrate:undo:all|db:seed:undo:all
    unless: [NODE_ENV=test|--env=test]
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [npx sequelize-cli db:drop]
    passes: [npx sequelize-cli db:migrate:undo]
  - match: typeorm|typeorm-ts-node-commonjs|typeorm-ts-node-esm|mikro-orm|mikro-orm-esm schema:drop|schema:fresh|migration:fresh
    unless: [NODE_ENV=test|--env=test|--dump]
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [typeorm -d source.ts schema:drop]
    passes: [typeorm -d source.ts migration:revert]
  - match: ace|adonis|payload migration:fresh|migration:reset|migration:refresh|migrate:fresh|migrate:reset|migrate:refresh|db:wipe|db:truncate
    unless: [NODE_ENV=test|--env=test]
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [node ace migration:fresh]
    passes: [node ace migration:run]
  - match: db-migrate|graphile-migrate reset|db:drop
    unless: [NODE_ENV=test|--env=test]
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [db-migrate reset]
    passes: [db-migrate up]
  - match: supabase db reset
    dry_run: true
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [supabase db reset --linked]
    passes: [supabase db diff]
  - match: supabase stop
    dry_run: true
    with: [--no-backup]
    class: data
    reason: would delete the local database's data. Without `--no-backup` it is kept.
    stops: [supabase stop --no-backup]
    passes: [supabase stop]
  - match: meteor reset
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [meteor reset --db]
    passes: [meteor run]
  - match: convex import
    with: [--replace|--replace-all]
    class: data
    reason: would replace the data that is there. Save it with `convex export` first.
    stops: [npx convex import --replace-all backup.zip]
    passes: [npx convex import --table notes notes.jsonl]
  - match: hasura migrate apply
    with: [--down=all]
    class: data
    reason: would roll back every migration, which drops the tables and their data. Go back one step at a time.
    stops: [hasura migrate apply --down all]
    passes: [hasura migrate apply --down 1]
  # Python.
  - match: manage|django-admin|django flush|reset_db|reset_schema|drop_db|dropdb
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [python manage.py flush --noinput]
    passes: [python manage.py sqlflush]
  - match: manage|django-admin|django shell|shell_plus
    with: ["*.objects.all().delete()*"]
    class: data
    reason: would delete every row of the model's table. Narrow it with `filter`.
    stops: [python manage.py shell -c 'User.objects.all().delete()']
    passes: [python manage.py shell -c 'User.objects.filter(id=7).delete()']
  - match: manage|django-admin|django migrate * zero
    unless: [--fake|--plan]
    class: data
    reason: would roll back every migration, which drops the tables and their data. Go back one step at a time.
    stops: [python manage.py migrate shop zero]
    passes: [python manage.py migrate shop 0007, python manage.py migrate --fake shop zero]
  - match: alembic|flask ... downgrade base
    unless: [--sql]
    class: data
    reason: would roll back every migration, which drops the tables and their data. Go back one step at a time.
    stops: [alembic downgrade base, flask db downgrade base]
    passes: [alembic downgrade -1]
  - match: airflow|flask db reset|drop|clean|drop-all
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [airflow db reset -y]
    passes: [airflow db migrate]
  - match: yoyo rollback
    with: [--all|-a]
    class: data
    reason: would roll back every migration, which drops the tables and their data. Go back one step at a time.
    stops: [yoyo rollback --all]
    passes: [yoyo rollback]
  # Ruby and Elixir.
  - match: rails|rake ... db:drop*|db:reset*|db:purge*|db:truncate_all|db:migrate:reset|db:schema:load*|db:structure:load|db:setup*|db:seed:replant
    unless: [RAILS_ENV=test|RACK_ENV=test|-T|--tasks|-D|--describe]
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [bin/rails db:drop db:create, bundle exec rake db:reset]
    passes: [bin/rails db:migrate, RAILS_ENV=test bin/rails db:reset]
  - match: rails|rake ... db:migrate
    with: [VERSION=0]
    unless: [RAILS_ENV=test]
    class: data
    reason: would roll back every migration, which drops the tables and their data. Go back one step at a time.
    stops: [rails db:migrate VERSION=0]
    passes: [rails db:rollback]
  - match: rails runner|r
    with: ["*.delete_all*|*.destroy_all*"]
    unless: ["*where*|*find*|RAILS_ENV=test"]
    class: data
    reason: would delete every row of the model's table. Narrow it with `where`.
    stops: [rails runner 'User.delete_all']
    passes: ["rails runner 'User.where(id: 7).delete_all'"]
  - match: hanami db drop|reset
    unless: [HANAMI_ENV=test]
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [hanami db drop]
    passes: [hanami db migrate]
  - match: mix ... ecto.drop*|ecto.reset*|ash.reset|ash_postgres.drop
    dry_run: true
    unless: [MIX_ENV=test]
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [mix ecto.reset]
    passes: [MIX_ENV=test mix ecto.reset]
  - match: mix ecto.rollback
    dry_run: true
    with: [--all|--to=0]
    unless: [MIX_ENV=test]
    class: data
    reason: would roll back every migration, which drops the tables and their data. Go back one step at a time.
    stops: [mix ecto.rollback --all]
    passes: [mix ecto.rollback]
  # PHP.
  - match: artisan migrate:fresh|migrate:reset|db:wipe
    unless: [--env=testing|APP_ENV=testing|--pretend]
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [php artisan migrate:fresh --seed]
    passes: [php artisan migrate:rollback, php artisan migrate:fresh --env=testing]
  - match: artisan migrate:refresh
    unless: [--env=testing|APP_ENV=testing|--step]
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [php artisan migrate:refresh]
    passes: [php artisan migrate:refresh --step=1]
  - match: console|doctrine doctrine:database:drop|doctrine:schema:drop|orm:schema-tool:drop|d:d:d|d:s:d
    dry_run: true
    with: [--force|-f]
    unless: [--env=test|-e=test|APP_ENV=test]
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [php bin/console doctrine:database:drop --force]
    passes: [php bin/console doctrine:schema:drop --dump-sql]
  - match: console doctrine:fixtures:load|d:f:l|hautelook:fixtures:load
    dry_run: true
    unless: [--append|--env=test|-e=test|APP_ENV=test]
    class: data
    reason: would empty every table before it loads the fixtures. With `--append` the rows are kept.
    stops: [bin/console doctrine:fixtures:load -n]
    passes: [bin/console doctrine:fixtures:load --append]
  - match: console|doctrine-migrations *migrate|d:m:m first|0
    dry_run: [console]
    unless: [--env=test|APP_ENV=test]
    class: data
    reason: would roll back every migration, which drops the tables and their data. Go back one step at a time.
    stops: [bin/console doctrine:migrations:migrate first]
    passes: [bin/console doctrine:migrations:migrate prev]
  - match: phinx rollback
    dry_run: true
    with: [-t=0|--target=0]
    class: data
    reason: would roll back every migration, which drops the tables and their data. Go back one step at a time.
    stops: [vendor/bin/phinx rollback -t 0]
    passes: [vendor/bin/phinx rollback]
  - match: yii|spark migrate/fresh|migrate:refresh
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [php yii migrate/fresh]
    passes: [php yii migrate]
  - match: wp|wp-cli db|site reset|drop|clean|empty
    class: data
    reason: would delete the site's content. Save it with `wp db export` first.
    stops: [wp db reset --yes]
    passes: [wp db export]
  - match: drush sql:drop|sql-drop|sql:create|sql-create|sql:sync|sql-sync|site:install|site-install|si
    class: data
    reason: would replace the site's database. Save it with `drush sql:dump` first.
    stops: [drush sql:drop -y]
    passes: [drush sql:dump]
  # Java, .NET, Go and Rust.
  - match: flyway ... clean
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [flyway -url=jdbc:postgresql://db/app clean migrate]
    passes: [flyway migrate]
  - match: liquibase dropall|drop-all
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [liquibase drop-all]
    passes: [liquibase update]
  - match: mvn|mvnw|gradle|gradlew ... flyway:clean|*flywayclean|liquibase:dropall|dropall|*liquibasedropall
    dry_run: [gradle, gradlew]
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [./mvnw flyway:clean, ./gradlew flywayClean]
    passes: [./mvnw clean flyway:migrate]
  - match: dotnet|dotnet-ef ... database drop
    class: data
    reason: would remove the database with all its data. Take a backup first.
    stops: [dotnet ef database drop --force]
    passes: [dotnet ef database update]
  - match: dotnet|dotnet-ef ... database update 0
    class: data
    reason: would roll back every migration, which drops the tables and their data. Go back one step at a time.
    stops: [dotnet ef database update 0]
    passes: [dotnet ef database update AddOrders]
  - match: diesel|sqlx database|db reset|drop
    class: data
    reason: would remove the database with all its data. Take a backup first.
    stops: [diesel database reset]
    passes: [sqlx database create]
  - match: cargo sqlx database|db reset|drop
    dry_run: true
    class: data
    reason: would remove the database with all its data. Take a backup first.
    stops: [cargo sqlx database drop -y]
    passes: [cargo sqlx prepare]
  - match: diesel|sqlx migration|migrate revert|redo
    with: [--all|-a|--target-version=0]
    class: data
    reason: would roll back every migration, which drops the tables and their data. Go back one step at a time.
    stops: [diesel migration revert --all]
    passes: [diesel migration redo]
  - match: sea-orm-cli|sea migrate fresh|refresh|reset
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [sea-orm-cli migrate fresh]
    passes: [sea-orm-cli migrate up]
  - match: goose ... reset
    except: [goose create|run|session]
    class: data
    reason: would roll back every migration, which drops the tables and their data. Go back one step at a time.
    stops: [goose -dir db postgres app reset]
    passes: [goose -dir db postgres app down]
  - match: goose ... down-to 0
    class: data
    reason: would roll back every migration, which drops the tables and their data. Go back one step at a time.
    stops: [goose postgres app down-to 0]
    passes: [goose postgres app down-to 7]
  - match: migrate down|drop
    except: [migrate down 1|2|3|4|5|6|7|8|9]
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [migrate -path db -database postgres://db/app down, migrate -path db drop -f]
    passes: [migrate -path db -database postgres://db/app down 1]
  - match: go run *goose*|*migrate* ... reset|drop
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [go run ./cmd/migrate drop]
    passes: [go run ./cmd/migrate up]
  - match: dbmate|soda drop|reset
    class: data
    reason: would remove the database with all its data. Take a backup first.
    stops: [dbmate drop]
    passes: [dbmate rollback]
  - match: atlas schema clean
    dry_run: true
    class: data
    reason: would drop or empty every table in the database. Take a backup first.
    stops: [atlas schema clean -u postgres://db/app]
    passes: [atlas schema inspect -u postgres://db/app]
  - match: atlas schema apply
    dry_run: true
    with: [--auto-approve]
    class: data
    reason: would change the schema even where that loses data. Write a migration, and read it first.
    stops: [atlas schema apply --env prod --auto-approve]
    passes: [atlas schema apply --env prod --dry-run]
  - match: sqitch revert
    unless: [--to|--to-change|@*|--log-only]
    class: data
    reason: would roll back every migration, which drops the tables and their data. Go back one step at a time.
    stops: [sqitch revert -y]
    passes: [sqitch revert --to @HEAD^]
  # A project's own scripts, by their usual names.
  - match: npm|pnpm|yarn|bun|deno|turbo|nx|make|just|task|mise|composer|poe|invoke ... db:reset*|db:drop*|db:wipe*|db:nuke*|db:fresh*|db:truncate*|db:purge*|db:destroy*|db:*:reset|db-reset|db-drop|db-wipe|db-nuke|db_reset|db_drop|reset-db|reset:db|reset_db|resetdb|drop-db|drop:db|drop_db|dropdb|wipe-db|nuke-db|database:reset|database:drop|reset-database|prisma:reset|prisma:*:reset|supabase:reset|schema:drop|migrate:reset|migrate:fresh|migrate-reset|migrate-fresh|migration:reset|migration:fresh|migrate:undo:all
    is_task: true
    dry_run: [make, just]
    unless: ["*:test|*:test:*|*_ENV=test|-n|--just-print|--dry"]
    except: [npm|pnpm|yarn|bun|deno test|jest|vitest|add|install|i|pkg|exec|dlx|x]
    class: data
    reason: would run a script whose name says that it resets the database. Take a backup first.
    stops: [npm run db:reset, make reset-db]
    passes: [npm run db:migrate, npm run db:reset:test, make -n reset-db]
  - match: reset-db|reset_db|resetdb|db-reset|db_reset|drop-db|drop_db|wipe-db|wipe_db|reset-database|reset_database
    class: data
    reason: would run a script whose name says that it resets the database. Take a backup first.
    stops: [./scripts/reset-db.sh]
    passes: [cat scripts/reset-db.sh]
