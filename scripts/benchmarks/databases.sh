# Loading and exporting. The server is a throwaway PostgreSQL on this machine's own cores.

typed='CREATE TABLE t (id integer, key text, file text, status text, day date, shipped text,
	qty integer, amount numeric(9, 2), name text, note text)'
totals='SELECT count(*), sum(qty), sum(length(note))'
unquoted='tr -d \"\\r'

input main.db 'fxread $data/main.csv | fxload $out t --create'

with_postgres() {
	around 'eval "$($root/scripts/servers/postgres start)"'" && $1" '$root/scripts/servers/postgres stop'
}

job sqlite-load 2 'CSV into a new SQLite table'
fx 'fxread $data/main.csv | fxload t.db t --create'
peer sqlite3 'sqlite3 t.db ".import --csv $data/main.csv t"'
answer 'sqlite3 t.db "SELECT * FROM t"'
memory 64

job sqlite-export 2 'a SQLite table as CSV'
fx 'fxquery $data/main.db --table t | fxwrite'
peer sqlite3 'sqlite3 -csv -header $data/main.db "SELECT * FROM t"'
answer "$unquoted"
memory 64

job postgres-load 0.9 'CSV into a typed PostgreSQL table'
with_postgres "psql -Xqc '$typed'"
before 'psql -Xq -c "TRUNCATE t" -c CHECKPOINT'
fx 'fxread $data/main.csv | fxload postgresql:///staging t'
peer psql 'psql -Xqc "\\copy t FROM $data/main.csv (FORMAT csv, HEADER)"'
answer "psql -XAtc '$totals, sum(amount), max(day) FROM t'"
memory 64

job postgres-export 0.9 'a typed PostgreSQL table as CSV'
with_postgres "psql -Xq -c '$typed' -c \"\\\\copy t FROM $data/main.csv (FORMAT csv, HEADER)\" -c 'VACUUM t'"
fx 'fxquery postgresql:///staging --table t | fxwrite'
peer psql 'psql -Xqc "\\copy t TO stdout (FORMAT csv, HEADER)"'
answer "$unquoted | LC_ALL=C sort"
memory 64

# The peer has it easy: its input is SQL already.
input calls.csv 'sample main 50000 | fxread -c key,qty,note | fxwrite'
input calls.sql "fxread $data/calls.csv | awk -F '\t' -v q=\"'\" 'NR > 1 {
	gsub(q, q q, \$3); print \"CALL put(\" q \$1 q \", \" \$2 \", \" q \$3 q \");\" }'"

job postgres-call 3 'a procedure for each of 50,000 records, against one statement a row'
with_postgres "psql -Xq -c '$typed' -c 'CREATE PROCEDURE put(key text, qty integer, note text)
	LANGUAGE plpgsql AS \$\$ BEGIN INSERT INTO t (key, qty, note) VALUES (\$1, \$2, \$3); END \$\$'"
before 'psql -Xqc "TRUNCATE t"'
fx 'fxread $data/calls.csv | fxload postgresql:///staging --call put'
peer psql 'psql -Xq --single-transaction -f $data/calls.sql'
answer "psql -XAtc '$totals FROM t'"
memory 64
