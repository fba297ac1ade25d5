# Databases, queues and search engines. The SQL and JavaScript that a client is given are read by `sql.py` and `code.py`.
carriers:
  - match: psql|pgcli|ysqlsh|vsql|crash
    runs: sql
    dialect: postgres
    stops: [psql app -c "DROP TABLE orders"]
    passes: [psql app -c "DELETE FROM orders WHERE id = 7"]
  - match: mysql|mariadb|mycli|mysqlsh|singlestore
    runs: sql
    dialect: mysql
    stops: [mysql shop -e "DROP TABLE orders"]
    passes: [mysql shop -e "DELETE FROM orders WHERE id = 7"]
  - match: sqlite3|sqlite|litecli|sqlcipher
    runs: sql
    dialect: sqlite
    opens_file: true
    stops: [sqlite3 app.db "UPDATE users SET admin = 1 WHERE 1=1"]
    passes: ['sqlite3 :memory: "DROP TABLE t"', sqlite3 /tmp/t.db "DROP TABLE t"]
  - match: duckdb
    runs: sql
    dialect: duckdb
    opens_file: true
    stops: [duckdb sales.duckdb -c "DROP TABLE orders"]
    passes: [duckdb -c "DROP TABLE t"]
  - match: sqlcmd|osql|mssql-cli|invoke-sqlcmd|tsql|sqsh
    runs: sql
    dialect: tsql
    stops: [sqlcmd -S db -Q "DROP TABLE orders"]
    passes: [sqlcmd -S db -Q "DELETE FROM orders WHERE id = 7"]
  - match: clickhouse-client|clickhouse-cli
    runs: sql
    dialect: clickhouse
    stops: [clickhouse-client --query "DROP TABLE orders"]
    passes: [clickhouse-client --query "DELETE FROM orders WHERE id = 7"]
  - match: clickhouse client
    runs: sql
    dialect: clickhouse
    stops: [clickhouse client -q "DROP TABLE orders"]
    passes: [clickhouse client -q "DELETE FROM orders WHERE id = 7"]
  - match: snowsql
    runs: sql
    dialect: snowflake
    stops: [snowsql -q "DROP TABLE orders"]
    passes: [snowsql -q "DELETE FROM orders WHERE id = 7"]
  - match: snow sql
    runs: sql
    dialect: snowflake
    stops: [snow sql -q "DROP TABLE orders"]
    passes: [snow sql -q "DELETE FROM orders WHERE id = 7"]
  - match: bq query
    runs: sql
    dialect: bigquery
    stops: [bq query --nouse_legacy_sql "DROP TABLE orders"]
    passes: [bq query --nouse_legacy_sql "DELETE FROM orders WHERE id = 7"]
  - match: trino|presto
    runs: sql
    dialect: trino
    stops: [trino --execute "DROP TABLE orders"]
    passes: [trino --execute "DELETE FROM orders WHERE id = 7"]
  - match: spark-sql|beeline|hive|impala-shell|dbsqlcli
    runs: sql
    dialect: spark
    stops: [spark-sql -e "DROP TABLE orders"]
    passes: [spark-sql -e "DELETE FROM orders WHERE id = 7"]
  - match: sqlplus|sqlcl
    runs: sql
    dialect: oracle
    stops: [sqlplus -s app@orcl <<< "DROP TABLE orders"]
    passes: [sqlplus -s app@orcl <<< "DELETE FROM orders WHERE id = 7"]
  - match: usql|cqlsh|ycqlsh|isql|db2|hdbsql|sqlline|ksql|influx|sqlite-utils
    runs: sql
    stops: [cqlsh -e "DROP TABLE orders"]
    passes: [cqlsh -e "DELETE FROM orders WHERE id = 7"]
  - match: cockroach|dolt|doltgres sql
    runs: sql
    stops: [cockroach sql --insecure -e "DROP TABLE orders"]
    passes: [cockroach sql --insecure -e "DELETE FROM orders WHERE id = 7"]
  - match: wrangler d1 execute
    runs: sql
    dialect: sqlite
    stops: [wrangler d1 execute app --remote --command "DROP TABLE orders"]
    passes: [wrangler d1 execute app --remote --command "DELETE FROM orders WHERE id = 7"]
  - match: turso db shell
    runs: sql
    dialect: sqlite
    stops: [turso db shell app "DROP TABLE orders"]
    passes: [turso db shell app "DELETE FROM orders WHERE id = 7"]
  - match: prisma|supabase|wp db execute|query|cli
    runs: sql
    stops: [wp db query "DROP TABLE orders"]
    passes: [wp db query "DELETE FROM orders WHERE id = 7"]
  - match: heroku pg:psql|psql
    runs: sql
    dialect: postgres
    stops: [heroku pg:psql -a shop -c "DROP TABLE orders"]
    passes: [heroku pg:psql -a shop -c "DELETE FROM orders WHERE id = 7"]
  - match: fly|flyctl postgres|pg|mpg connect
    runs: sql
    dialect: postgres
    stops: [fly postgres connect -a db <<< "DROP TABLE orders"]
    passes: [fly postgres connect -a db <<< "DELETE FROM orders WHERE id = 7"]
  - match: pscale shell
    runs: sql
    dialect: mysql
    stops: [pscale shell shop main <<< "DROP TABLE orders"]
    passes: [pscale shell shop main <<< "DELETE FROM orders WHERE id = 7"]
  - match: railway connect
    runs: sql
    stops: [railway connect postgres <<< "DROP TABLE orders"]
    passes: [railway connect postgres <<< "DELETE FROM orders WHERE id = 7"]
  - match: manage|django-admin|django|rails|artisan dbshell|dbconsole|db
    runs: sql
    stops: [python manage.py dbshell -- -c "DROP TABLE orders"]
    passes: [python manage.py dbshell -- -c "DELETE FROM orders WHERE id = 7"]
  - match: drush|console sql:query|sql-query|sqlq|sql:cli|sqlc|dbal:run-sql|doctrine:query:sql
    runs: sql
    stops: [drush sql:query "DROP TABLE orders"]
    passes: [drush sql:query "DELETE FROM orders WHERE id = 7"]
  - match: aws athena|rds-data|redshift-data start-query-execution|execute-statement|batch-execute-statement
    runs: sql
    stops: [aws rds-data execute-statement --sql "DROP TABLE orders"]
    passes: [aws rds-data execute-statement --sql "DELETE FROM orders WHERE id = 7"]
  - match: gcloud ... execute-sql|connect
    runs: sql
    stops: [gcloud spanner databases execute-sql app --sql "DROP TABLE orders"]
    passes: [gcloud spanner databases execute-sql app --sql "DELETE FROM orders WHERE id = 7"]
  - match: mongosh|mongo
    runs: mongo
    stops: ["mongosh app --eval 'db.users.deleteMany({})'"]
    passes: ["mongosh app --eval 'db.users.deleteMany({age: 3})'"]
  - match: redis-cli|valkey-cli|keydb-cli|iredis
    runs: redis
    stops: [echo FLUSHALL | redis-cli]
    passes: [echo PING | redis-cli]

commands:
  # Relational databases.
  - match: dropdb|pg_dropcluster|pg_resetwal
    unless: [--version|-V]
    class: data
    reason: would destroy the database's data. Take a backup with `pg_dump` first.
    stops: [dropdb --if-exists app]
    passes: [dropdb --version]
  - match: pg_restore
    with: [--clean|-c, -d|--dbname]
    class: data
    reason: would drop the database's tables before it restores them. Restore into a new database.
    stops: [pg_restore --clean -d app app.dump]
    passes: [pg_restore -d app app.dump, pg_restore --clean -f app.sql app.dump]
  - match: mysqladmin|mariadb-admin ... drop
    class: data
    reason: would remove the database with all its data. Take a backup first.
    stops: [mysqladmin -u root -f drop shop]
    passes: [mysqladmin -u root create shop]
  - match: mysqlimport|mariadb-import
    with: [--delete|-d]
    class: data
    reason: would empty the table before it loads the file. Take a backup first.
    stops: [mysqlimport --delete shop users.txt]
    passes: [mysqlimport shop users.txt]
  - match: sqlite-utils drop-table
    class: data
    reason: would remove the table with all its rows. Take a backup first.
    stops: [sqlite-utils drop-table app.db users]
    passes: [sqlite-utils tables app.db]
  - match: pgbackrest stanza-delete
    class: data
    reason: would delete every backup of the database.
    stops: [pgbackrest --stanza=app stanza-delete]
    passes: [pgbackrest --stanza=app info]
  - match: heroku pg:reset|pg:backups:restore|pg:copy
    class: data
    reason: would replace all the data in the database. Take a backup with `heroku pg:backups:capture` first.
    stops: [heroku pg:reset DATABASE_URL --confirm shop]
    passes: [heroku pg:backups:capture]
  # Documents, keys and graphs.
  - match: mongorestore|mongoimport
    with: [--drop]
    unless: [--dryRun]
    class: data
    reason: would drop each collection before it loads it. Load into a new database.
    stops: [mongorestore --drop dump]
    passes: [mongorestore dump, mongorestore --drop --dryRun dump]
  - match: redis-cli|valkey-cli|keydb-cli|iredis flushall|flushdb
    class: data
    reason: would remove every key. Delete only the keys that you mean.
    stops: [redis-cli -h cache -n 2 FLUSHDB]
    passes: [redis-cli GET flushall]
  - match: redis-cli|valkey-cli|keydb-cli|iredis call * flushall|flushdb
    class: data
    reason: would remove every key. Delete only the keys that you mean.
    stops: [redis-cli --cluster call cache:6379 FLUSHALL]
    passes: [redis-cli --cluster call cache:6379 DBSIZE]
  - match: redis-cli|valkey-cli|keydb-cli|iredis del|unlink
    with: [xargs]
    class: data
    reason: would delete every key that the search finds. List the keys first.
    stops: [redis-cli --scan | xargs -n 100 redis-cli DEL]
    passes: [redis-cli DEL session:7]
  - match: redis-cli|valkey-cli|keydb-cli|iredis eval
    with: ["*del*|*unlink*|*flush*", "*'keys'*|*\"keys\"*|*'scan'*|*flushall*|*flushdb*"]
    class: data
    reason: would delete every key that the search finds. List the keys first.
    stops: ["redis-cli EVAL \"return redis.call('del', unpack(redis.call('keys', '*')))\" 0"]
    passes: ["redis-cli EVAL \"return redis.call('del', KEYS[1])\" 1 lock"]
  - match: redis-cli|valkey-cli|keydb-cli|iredis shutdown nosave
    class: data
    reason: would lose whatever has not been saved. Run `SAVE` first.
    stops: [redis-cli SHUTDOWN NOSAVE]
    passes: [redis-cli SHUTDOWN SAVE]
  - match: redis-cli|valkey-cli|keydb-cli|iredis cluster reset
    class: data
    reason: would make the node forget its cluster, and empty it if it is a replica.
    stops: [redis-cli CLUSTER RESET HARD]
    passes: [redis-cli CLUSTER INFO]
  - match: etcdctl del|rm
    with: [--prefix|--from-key|--recursive|-r]
    class: data
    reason: would delete a whole range of keys. Save a snapshot first.
    stops: [etcdctl del --prefix /app]
    passes: [etcdctl del /app/lock]
  - match: consul kv delete
    with: [-recurse|--recurse]
    class: data
    reason: would delete a whole tree of keys. Save them with `consul kv export` first.
    stops: [consul kv delete -recurse app/]
    passes: [consul kv get -recurse app/]
  - match: zkcli|zookeeper-shell ... deleteall|rmr
    class: data
    reason: would delete the node with everything under it.
    stops: [zkCli.sh -server zk:2181 deleteall /brokers]
    passes: [zkCli.sh -server zk:2181 ls /brokers]
  - match: cypher-shell
    with: [match (n) detach delete n*|match (n) delete n*|drop database *|create or replace database *]
    class: data
    reason: would delete the graph's data. Take a backup first.
    stops: [cypher-shell 'MATCH (n) DETACH DELETE n']
    passes: ["cypher-shell 'MATCH (n {id: 7}) DETACH DELETE n'"]
  - match: influx|influxdb3 ... delete
    except: [influx config|auth|task|telegrafs|dashboards]
    class: data
    reason: would delete stored measurements. Take a backup first.
    stops: [influx bucket delete -n metrics]
    passes: [influx bucket list, influx config delete old]
  - match: cbt deletetable|deleteallrows|deletefamily|deleteinstance
    class: data
    reason: would delete the table's data. Take a backup first.
    stops: [cbt deletetable events]
    passes: [cbt read events]
  - match: couchbase-cli bucket-delete|bucket-flush
    class: data
    reason: would delete every document in the bucket. Take a backup first.
    stops: [couchbase-cli bucket-flush -c db --bucket app]
    passes: [couchbase-cli bucket-list -c db]
  - match: nodetool clearsnapshot
    class: data
    reason: would delete the node's snapshots.
    stops: [nodetool clearsnapshot --all]
    passes: [nodetool listsnapshots]
  # Streams and queues.
  - match: kafka-topics
    with: [--delete]
    class: data
    reason: would delete the messages that it holds.
    stops: [kafka-topics.sh --bootstrap-server kafka:9092 --delete --topic orders]
    passes: [kafka-topics.sh --bootstrap-server kafka:9092 --list]
  - match: kafka-delete-records|kafka-streams-application-reset
    dry_run: [kafka-streams-application-reset]
    class: data
    reason: would delete records for good.
    stops: [kafka-delete-records.sh --offset-json-file offsets.json]
    passes: [kafka-streams-application-reset.sh --application-id app --dry-run]
  - match: kafka-consumer-groups
    with: [--delete|--delete-offsets|--execute]
    class: data
    reason: would lose the group's place in its topics. Note its offsets with `--describe` first.
    stops: [kafka-consumer-groups.sh --group app --reset-offsets --to-latest --all-topics --execute]
    passes: [kafka-consumer-groups.sh --group app --reset-offsets --to-latest --all-topics]
  - match: rpk|kaf|kcl|pulsar-admin|pulsarctl|nats topic|topics|group|namespaces|stream|str|s delete|delete-partitioned-topic|trim-prefix|truncate|clear-backlog|purge|rm|del
    class: data
    reason: would delete the messages that it holds.
    stops: [rpk topic delete orders, nats stream purge ORDERS]
    passes: [rpk topic describe orders]
  - match: confluent kafka topic|cluster delete
    class: data
    reason: would delete the messages that it holds.
    stops: [confluent kafka topic delete orders]
    passes: [confluent kafka topic list]
  - match: kafkactl|rabbitmqadmin delete|purge topic|topics|records|queue|vhost
    class: data
    reason: would delete the messages that it holds.
    stops: [rabbitmqadmin purge queue name=jobs]
    passes: [rabbitmqadmin list queues]
  - match: rabbitmqadmin queues|vhosts|streams delete|purge
    class: data
    reason: would delete the messages that it holds.
    stops: [rabbitmqadmin queues purge --name jobs]
    passes: [rabbitmqadmin queues list]
  - match: rabbitmqctl reset|force_reset|purge_queue|delete_queue|delete_vhost
    class: data
    reason: would delete the messages that it holds.
    stops: [rabbitmqctl -n rabbit@mq purge_queue jobs]
    passes: [rabbitmqctl list_queues]
  - match: celery|rq purge|empty
    class: data
    reason: would discard every task that is waiting.
    stops: [celery -A shop purge -f]
    passes: [celery -A shop inspect active]
  # Stores that are spoken to over HTTP, known by their usual ports, hosts and paths.
  - match: curl|wget|http|https|xh|curlie|awscurl|invoke-restmethod|invoke-webrequest|irm|iwr
    with: [delete|-X=delete|--request=delete|--method=delete, "*:9200/*|*:9243/*|*elasticsearch*/*|*opensearch*/*|elastic:*|*//elastic:*|*//elastic.*|*//search.*|*//es.*|*//es:*|*.es.amazonaws.com/*|*.found.io/*|*.cloud.es.io/*|*/_all|*/_data_stream/*"]
    unless: ["*/_doc/*|*/_search*|*/_async_search/*|*/_pit*|*/_alias*|*template/*|*/_ingest/*|*/_scripts/*|*/_ilm/*|*/_security/*|*api.github.com/*"]
    class: data
    reason: would delete the index with all its documents. Take a snapshot first.
    stops: [curl -XDELETE localhost:9200/orders, http DELETE :9200/orders]
    passes: [curl -X DELETE localhost:9200/orders/_doc/7, curl -X DELETE localhost:3000/api/orders/7]
  - match: curl|wget|http|https|xh|curlie|awscurl|invoke-restmethod|invoke-webrequest|irm|iwr
    with: ["*/_delete_by_query|*/_delete_by_query?*"]
    unless: ["*/docs/*"]
    class: data
    reason: would delete every document that the query finds. Count them with `_count` first.
    stops: [curl -X POST localhost:9200/orders/_delete_by_query -d @query.json]
    passes: [curl localhost:9200/orders/_count]
  - match: curl|wget|http|https|xh|curlie|awscurl|invoke-restmethod|invoke-webrequest|irm|iwr
    with: [delete|-X=delete|--request=delete|--method=delete, "*:6333/collections/*|*:8108/collections/*|*:7700/indexes/*|*/v1/schema/*|*:5984/*|*:15672/api/queues/*|*:15672/api/vhosts/*|*api.pinecone.io/indexes/*|*.firebaseio.com/.json*"]
    unless: ["*:5984/*/*|*/documents/*|*:6333/collections/*/*"]
    class: data
    reason: would delete the collection or queue with all that it holds. Take a backup first.
    stops: [curl -X DELETE localhost:6333/collections/notes, curl -X DELETE localhost:5984/app]
    passes: ["curl -X DELETE localhost:5984/app/note-7?rev=1"]
  - match: curl|wget|http|https|xh|curlie|awscurl|invoke-restmethod|invoke-webrequest|irm|iwr
    with: ["*/solr/*update*", '*<delete><query>*|*"delete"*"query"*']
    class: data
    reason: would delete every document in the collection. Take a backup first.
    stops: [curl localhost:8983/solr/shop/update -d '<delete><query>*:*</query></delete>']
    passes: [curl localhost:8983/solr/shop/update -d '<delete><id>7</id></delete>']
  - match: curl|wget|http|https|xh|curlie|awscurl|invoke-restmethod|invoke-webrequest|irm|iwr
    with: ["*:8123*|*:8086/*|*clickhouse*", drop *|truncate *|*=drop *|*=truncate *|*=drop%20*|*=drop+*]
    class: data
    reason: would remove a table or database with all its data. Take a backup first.
    stops: [curl localhost:8123 -d 'DROP TABLE events']
    passes: [curl localhost:8123 -d 'SELECT 1']
  - match: dvc gc
    with: [-c|--cloud]
    unless: [--dry]
    class: data
    reason: would delete from the remote every version of the data that is not in use. Run it with `--dry` first.
    stops: [dvc gc --workspace --cloud]
    passes: [dvc gc --workspace]
