# Loads that are interrupted, crowded or large, and the job of loading each waiting file.

load common
load database

OLD="CREATE TABLE t (id integer, name text); INSERT INTO t VALUES (0, 'old')"

# Starts `fxread | fxmap | fxload --replace` and feeds it more than the pipes hold, so that on
# return it is in the middle of its transaction. Closing $feed ends its input.
start_load() {
	numbered 200000
	mkfifo fifo
	bash -c '(echo $BASHPID >fxread.pid; exec fxread -f fx fifo) |
		(echo $BASHPID >fxmap.pid; exec fxmap -c id,name) |
		(echo $BASHPID >fxload.pid; exec fxload "$DB" t --replace)' 2>messages 3>&- &
	job=$!
	exec {feed}>fifo
	cat in >&"$feed"
}

load_fails() {
	exec {feed}>&-
	if wait "$job"; then return 1; fi
}

@test "killing any stage leaves the table as it was" {
	for back_end in sqlite postgres; do
		for stage in fxread fxmap fxload; do
			use "$back_end" "$OLD"
			start_load
			kill -KILL "$(<$stage.pid)"
			load_fails
			succeeds 'fxquery "$DB" --table t' 'id\tname\n0\told\n'
		done
	done
}

@test "through ODBC too, a stream that fails or a kill leaves the table as it was" {
	for back_end in odbc-sqlite odbc-postgres; do
		use "$back_end" "$OLD"
		numbered 5000
		fails 1 '{ cat in; printf "\\\\!"; } | fxload "$DB" t --replace'
		rows_are 'SELECT * FROM t' '0|old\n'
		numbered 70000
		fails 137 '{ cat in; kill -KILL "$(<pid)"; } | (echo $BASHPID >pid; exec fxload "$DB" t --replace)'
		rows_are 'SELECT * FROM t' '0|old\n'
	done
}

@test "a full disk fails a SQLite load, and rejects nothing" {
	use sqlite "$OLD"
	numbered 100000
	fails 1 'ulimit -f 200; fxload "$DB" t --replace --rejects bad.csv <in' 'fxload: '
	rows_are 'SELECT * FROM t' '0|old\n'
	[[ ! -e bad.csv ]]
}

@test "a SQLite trigger that ends the transaction ends the load" {
	for back_end in $SQLITES; do
		use "$back_end" "$OLD; CREATE TRIGGER x BEFORE INSERT ON t WHEN NEW.id = 2
			BEGIN SELECT RAISE(ROLLBACK, 'not two'); END"
		numbered 3
		fails 1 'fxload "$DB" t --rejects bad.csv <in' 'not two'
		rows_are 'SELECT * FROM t' '0|old\n'
	done
}

@test "a query can feed a load of the same table" {
	for back_end in $BACK_ENDS; do
		use "$back_end" "$OLD"
		numbered 2000
		fxmap 'name = pad(name, 2000)' <in | fxload "$DB" t --replace
		succeeds 'fxquery "$DB" --table t | fxmap "id = id + 1" | timeout 30 fxload "$DB" t --replace' ''
		rows_are 'SELECT min(id), max(id) FROM t' '2|2001\n'
	done
}

@test "loads that overlap take turns" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE t (id integer PRIMARY KEY, name text)'
		numbered 2000
		fails 0 'printf "by\nid\nid:desc\nname\n" | fxeach -j 3 "fxsort \$fx_by <in | fxload \"\$DB\" t --upsert id"' '3 done'
		rows_are 'SELECT count(*) FROM t' '2000\n'
	done
}

is_waiting() {
	[[ $(sql 'SELECT count(*) FROM pg_locks WHERE NOT granted') == 1 ]]
}

@test "two loads may both be told to create the table" {
	use postgres
	numbered 200000
	mkfifo fifo
	fxload "$DB" t --create <fifo 3>&- &
	first=$!
	exec {feed}>fifo
	cat in >&"$feed"
	fxload "$DB" t --create <<<$'id\nsecond' 3>&- {feed}>&- &
	second=$!
	eventually is_waiting
	exec {feed}>&-
	wait $first
	wait $second
	rows_are 'SELECT count(*) FROM t' '200001\n'
}

# within_64m COMMAND...
within_64m() {
	/usr/bin/time -f %M -o peak "$@"
	(($(<peak) < 65536))
}

# bats test_tags=plain
@test "a million rows pass through 64 MiB, also from a query to a load of one SQLite file" {
	local rows="WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
		SELECT i, printf('%090d', i) AS name FROM n"
	use sqlite
	fxquery :memory: "$rows" | within_64m fxload test.db t --create
	fxquery test.db --table t | within_64m fxload test.db copy --create
	rows_are 'SELECT count(*) FROM copy' '1000000\n'
	within_64m fxquery test.db --table t >in
	use postgres
	within_64m fxload "$DB" t --create <../sqlite.*/in
	within_64m fxquery "$DB" --table t | cksum >sum
	cksum <../sqlite.*/in | cmp - sum
}

job4='fxls waiting -n "products*.csv" | fxeach --done processed '\''
	fxread -l products.layout --rejects rejects.csv "$fx_path" |
	fxmap -r CSV_SKU_Code=ERP_SKU_Code "TC_SyncStatus = \"ready\"" "Allow_Insert = 1" |
	fxload "$DB" --call sp_product_upsert'\'

use_products() {
	local example=$FX_ROOT/scripts/examples/product-upsert
	use "$1" "$(cat "$example/table.sql" "$example/procedure.sql") ${2-}"
	cp -R "$example/waiting" "$example/products.layout" .
	touch -d '1 minute ago' waiting/*
}

@test "waiting files go through the procedure; a bad one stays, and does not stop the others" {
	for back_end in $POSTGRESES; do
		use_products "$back_end"
		fails 1 "$job4" '2 done, 1 failed'
		rows_are 'SELECT erp_sku_code, price, available, tc_syncstatus FROM product ORDER BY 1' \
			'A100|1.10|2024-02-01|ready\nB200|24.50|2024-02-15|ready\nD400|9.99|NULL|ready\n'
		succeeds 'echo */*.csv' 'processed/products_0900.csv processed/products_1000.csv waiting/products_0930.csv\n'
		rm -r waiting/* processed
		try "$job4"
		status_is 0
		[[ ! -e processed ]]
	done
}

@test "a file whose commit fails is not moved" {
	for back_end in $POSTGRESES; do
		use_products "$back_end" 'CREATE TABLE known (name text PRIMARY KEY);
			ALTER TABLE product ADD FOREIGN KEY (name) REFERENCES known DEFERRABLE INITIALLY DEFERRED'
		fails 1 "$job4" 'the commit failed' '0 done, 3 failed'
		succeeds 'ls waiting | wc -l' '3\n'
	done
}

is_asleep() {
	[[ $(sql "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == 1 ]]
}

@test "a server that stops mid-load leaves the table as it was, and the file in place" {
	for back_end in $POSTGRESES; do
		use_products "$back_end" "CREATE FUNCTION nap() RETURNS trigger LANGUAGE plpgsql
				AS 'BEGIN PERFORM pg_sleep(60); RETURN NEW; END';
			CREATE TRIGGER nap BEFORE INSERT ON product FOR EACH ROW WHEN (NEW.name = 'Saw') EXECUTE FUNCTION nap()"
		rm waiting/products_09*
		bash -c "$job4" 2>messages 3>&- &
		job=$!
		eventually is_asleep
		postgres crash
		postgres resume
		if wait $job; then false; fi
		rows_are 'SELECT count(*) FROM product' '0\n'
		[[ -e waiting/products_1000.csv ]]
	done
}

@test "a server that goes away in the middle of a COPY or a query fails the command" {
	use postgres "$OLD"
	start_load
	sql "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = 'fxload'"
	load_fails
	grep -q '^fxload: .*connection' messages
	rows_are 'SELECT * FROM t' '0|old\n'
	for DB in postgresql:///staging odbc:DSN=staging; do
		fails 1 'fxquery "$DB" "SELECT i, i < 500 OR pg_terminate_backend(pg_backend_pid()) FROM generate_series(1, 999) i" |
			fxwrite -o out.csv' 'fxquery: '
		[[ ! -e out.csv ]]
	done
}
