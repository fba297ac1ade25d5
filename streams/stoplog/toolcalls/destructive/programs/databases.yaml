carriers:
  - match: psql
    runs: sql
    dialect: postgres
    stops: ['psql app -c "DROP TABLE orders"']
    passes: ['psql app -c "DELETE FROM sessions WHERE id = 7"']
  - match: sqlite3
    runs: sql
    dialect: sqlite
    opens_file: true
    stops: ['sqlite3 app.db "UPDATE users SET admin = 1 WHERE 1=1"']
    passes: ['sqlite3 :memory: "DROP TABLE t"', 'sqlite3 /tmp/t.db "DROP TABLE t"']
  - match: mongosh
    runs: mongo
    stops: ["mongosh app --eval 'db.users.deleteMany({})'"]
    passes: ["mongosh app --eval 'db.users.deleteMany({age: 3})'"]
