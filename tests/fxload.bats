load common
load database

@test "awkward values are stored, and come back, as they were" {
	for back_end in $BACK_ENDS; do
		use "$back_end"
		stream 'id\tv\n1\t\\N\n2\t\n3\ta\\nb\\r\\tc\n4\t\\\\.\n5\t007\n6\t89440000000000000017\n7\t1.10\n8\tCafé 日本 😀\n9\t\\\\N\nA\t'"'); DROP TABLE t; --"'\nB\t 1E5 \nC\t\b\f\v?{fn x}\n'
		succeeds 'fxload "$DB" t --create <in' ''
		rows_are 'SELECT v FROM t ORDER BY id' 'NULL\n\na\nb\r\tc\n\\.\n007\n89440000000000000017\n1.10\nCafé 日本 😀\n\\N\n'"'); DROP TABLE t; --"'\n 1E5 \n\b\f\v?{fn x}\n'
		fxquery "$DB" --table t | cmp - in
		fxquery "$DB" 'SELECT * FROM t WHERE id <> :none ORDER BY id' -v none=- | cmp - in
	done
}

@test "a line that is just \\. does not end a load" {
	for back_end in $BACK_ENDS; do
		use "$back_end"
		stream 'v\na\n\\\\.\n\nb\n'
		succeeds 'fxload "$DB" t --create <in' ''
		rows_are 'SELECT v FROM t' 'a\n\\.\n\nb\n'
	done
}

@test "odd names of tables and columns are only names" {
	for back_end in $BACK_ENDS; do
		use "$back_end"
		stream 'select\tOrder ID\ta"b\tx); DROP TABLE y; --\t:c?@%s\tGröße\n1\t2\t3\t4\t5\t6\n'
		succeeds 'fxload "$DB" "[my \"t\".x?]" --create <in' ''
		succeeds 'fxload "$DB" "[my \"t\".x?]" --replace <in' ''
		rows_are 'SELECT "a""b", ":c?@%s", "Größe" FROM "my ""t"".x?"' '3|5|6\n'
		fxquery "$DB" --table '[my "t".x?]' | cmp - in
		succeeds 'fxload "$DB" u --create --upsert "Order ID,select" --keep-on-null <in' ''
		fxquery "$DB" --table u | cmp - in
	done
}

@test "columns meet by name, in any order and case, and the rest take their defaults" {
	for back_end in $BACK_ENDS; do
		use "$back_end" "CREATE TABLE t (a text, b text DEFAULT 'usual', c text)"
		stream 'C\t_path\ta\t_line\n3\tf.csv\t1\t2\n'
		succeeds 'fxload "$DB" T <in' ''
		rows_are 'SELECT * FROM t' '1|usual|3\n'
	done
}

@test "a column that the table lacks is an error that offers the nearest" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE t (amount text)'
		stream 'amnt\n1\n'
		fails 1 'fxload "$DB" t <in' 'has no column "amnt"; did you mean "amount"?'
		stream 'amount\tAMOUNT\n1\t2\n'
		fails 1 'fxload "$DB" t <in' 'would both fill the column "amount"'
		fails 1 'fxload "$DB" other <in' 'there is no table "other"; --create makes one'
	done
}

@test "an empty value is NULL to any column but a text one" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE t (s varchar(5), i integer, n numeric(5,2), d date, b boolean)'
		stream 's\ti\tn\td\tb\n\t\t\t\t\n'
		succeeds 'fxload "$DB" t <in' ''
		rows_are 'SELECT * FROM t' '|NULL|NULL|NULL|NULL\n'
	done
}

@test "a header alone makes an empty table" {
	for back_end in $BACK_ENDS; do
		use "$back_end"
		succeeds 'printf "sku,qty\n" | fxread | fxload "$DB" t --create' ''
		succeeds 'fxquery "$DB" --table t' 'sku\tqty\n'
	done
}

@test "no input at all changes nothing, even with --replace" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE t (a integer); INSERT INTO t VALUES (1)'
		fails 0 'echo | fxload "$DB" t --replace' 'there was no input'
		rows_are 'SELECT * FROM t' '1\n'
		fails 1 'printf "\n\\\\!" | fxload "$DB" t'
	done
}

@test "a bad record after 5000 good ones leaves the table as it was, and is named" {
	for back_end in $BACK_ENDS; do
		use "$back_end" "CREATE TABLE t (id integer PRIMARY KEY, name text); INSERT INTO t VALUES (0, 'old')"
		numbered 5000
		printf '17\tagain\n' >>in
		fails 1 'fxload "$DB" t --replace <in' 'record 5001 ("17\tagain"): '
		fails 1 'fxread -f fx --with path,line in | fxload "$DB" t' 'fxload: in:5002: '
		rows_are 'SELECT * FROM t' '0|old\n'
		[[ ! -e test.db-journal ]]
	done
}

@test "with --rejects, rows that break a constraint are set aside with the reason, and the rest load" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE p (id integer PRIMARY KEY); INSERT INTO p VALUES (1);
			CREATE TABLE t (id integer UNIQUE, qty integer CONSTRAINT positive CHECK (qty > 0),
				p integer REFERENCES p)'
		printf 'id,qty,p\n1,1,1\n2,-1,1\n3,1,1\n3,2,1\n5,1,1\n6,1,1\n7,1,\n8,1,1\n9,1,1\n10,1,2\n' >a.csv
		fails 0 'fxread --with path,line a.csv | fxload "$DB" t --rejects bad.csv' '3 records rejected'
		rows_are 'SELECT id FROM t ORDER BY id' '1\n3\n5\n6\n7\n8\n9\n'
		succeeds 'fxread -c path,line bad.csv' 'path\tline\na.csv\t3\na.csv\t5\na.csv\t11\n'
		grep -q '^a.csv,3,.*positive' bad.csv
		grep -qi '^a.csv,5,.*unique' bad.csv
		grep -qi '^a.csv,11,.*foreign key' bad.csv
	done
}

@test "every record is loaded or rejected, across groups" {
	for back_end in sqlite postgres; do
		use "$back_end" 'CREATE TABLE t (id integer CHECK (id % 9973 <> 0 AND id NOT BETWEEN 70000 AND 70099), name text)'
		numbered 100000
		fails 0 'fxload "$DB" t --rejects bad.csv <in' '110 records rejected'
		rows_are 'SELECT count(*), count(DISTINCT id) FROM t' '99890|99890\n'
		grep -q '^standard input,99731,.*,99730	name of record 99730$' bad.csv
	done
}

@test "nothing is committed if every record is rejected, or too many, or they cannot be written" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE t (id integer CHECK (id > 2), name text); INSERT INTO t VALUES (9, NULL)'
		numbered 2
		fails 1 'fxload "$DB" t --replace --rejects bad.csv <in' 'every record was rejected'
		numbered 5
		fails 1 'fxload "$DB" t --replace --rejects bad.csv --max-rejects 1 <in' '--max-rejects 1'
		fails 1 'fxload "$DB" t --replace --rejects /dev/full <in' 'No space left'
		rows_are 'SELECT id FROM t' '9\n'
	done
}

@test "a record that the table drops in silence is a bad record" {
	for back_end in $BACK_ENDS; do
		if [[ $back_end == *sqlite ]]; then
			use "$back_end" "CREATE TABLE t (id text, name text);
				CREATE TRIGGER x BEFORE INSERT ON t WHEN NEW.id = '2' BEGIN SELECT RAISE(IGNORE); END"
		else
			use "$back_end" "CREATE TABLE t (id text, name text);
				CREATE FUNCTION x() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
				CREATE TRIGGER x BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.id = '2') EXECUTE FUNCTION x()"
		fi
		numbered 3
		fails 1 'fxload "$DB" t <in' 'record 2 ' 'the table dropped it'
	done
}

@test "a constraint that fails only at the commit fails the load" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE p (id integer PRIMARY KEY);
			CREATE TABLE t (id integer REFERENCES p DEFERRABLE INITIALLY DEFERRED, name text)'
		numbered 1
		fails 1 'fxload "$DB" t <in' 'the commit failed: '
		rows_are 'SELECT count(*) FROM t' '0\n'
	done
}

@test "--replace swaps the rows, and a failed --create leaves no table" {
	for back_end in $BACK_ENDS; do
		use "$back_end" "CREATE TABLE t (id integer PRIMARY KEY, name text); INSERT INTO t VALUES (1, 'a'), (7, 'b')"
		numbered 1
		succeeds 'fxload "$DB" t --replace --create <in' ''
		rows_are 'SELECT * FROM t' '1|name of record 1\n'
		fails 1 '{ cat in; printf "\\\\!"; } | fxload "$DB" new --create'
		fails 1 'fxquery "$DB" --table new' 'there is no table "new"'
	done
}

@test "--replace refuses to change another table, but only if it would" {
	for back_end in $BACK_ENDS; do
		for action in CASCADE 'SET NULL'; do
			use "$back_end" "CREATE TABLE t (id integer PRIMARY KEY, name text, boss integer REFERENCES t ON DELETE $action);
				CREATE TABLE child (t integer REFERENCES t ON DELETE $action);
				INSERT INTO t VALUES (7, 'a', NULL), (8, 'b', 7); INSERT INTO child VALUES (7)"
			numbered 1
			fails 1 'fxload "$DB" t --replace <in' '--replace would change ' child
			rows_are 'SELECT id FROM t UNION ALL SELECT t FROM child' '7\n8\n7\n'
			sql 'DELETE FROM child'
			succeeds 'fxload "$DB" t --replace <in' ''
		done
	done
}

@test "--replace refuses when a trigger would change another table" {
	for back_end in $BACK_ENDS; do
		use "$back_end" "CREATE TABLE t (id text, name text); CREATE TABLE u (id text);
			INSERT INTO t VALUES ('7', 'a'); INSERT INTO u VALUES ('7')"
		if [[ $back_end == *sqlite ]]; then
			sql 'CREATE TRIGGER x AFTER DELETE ON t BEGIN DELETE FROM u; END'
		else
			sql "CREATE FUNCTION x() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM u; RETURN NULL; END';
				CREATE TRIGGER x AFTER DELETE ON t EXECUTE FUNCTION x()"
		fi
		numbered 1
		fails 1 'fxload "$DB" t --replace <in' 'would change other tables'
		rows_are 'SELECT id FROM t UNION ALL SELECT id FROM u' '7\n7\n'
	done
}

@test "--upsert sets only the stream's columns, and the last of a repeated key wins" {
	for back_end in $BACK_ENDS; do
		use "$back_end" "CREATE TABLE t (sku text PRIMARY KEY, name text DEFAULT 'new', qty integer);
			INSERT INTO t VALUES ('007', 'old', 1), ('7', 'other', 2)"
		stream 'qty\tsku\n10\t007\n20\tB\n21\tB\n\t007\n22\tB\n'
		try 'fxload "$DB" t --upsert sku <in'
		status_is 0
		stderr_is 'fxload: 3 records repeated a key; the last of each key won\n'
		rows_are 'SELECT * FROM t ORDER BY sku' '007|old|NULL\n7|other|2\nB|new|22\n'
	done
}

@test "--upsert updates a row without giving its NOT NULL columns" {
	for back_end in $BACK_ENDS; do
		use "$back_end" "CREATE TABLE t (a integer, b text, name text NOT NULL, qty integer, UNIQUE (b, a));
			INSERT INTO t VALUES (1, 'x', 'kept', 1), (1, 'y', 'kept', 2)"
		stream 'a\tb\tqty\n01\ty\t5\n2\ty\t6\n\tx\t7\n1\t\\N\t8\n'
		fails 0 'fxload "$DB" t --upsert a,b --rejects bad.csv <in' '3 records rejected'
		rows_are 'SELECT * FROM t ORDER BY b' '1|x|kept|1\n1|y|kept|5\n'
		[[ $(grep -c 'cannot be a key' bad.csv) == 2 ]]
	done
}

@test "--keep-on-null passes over NULLs, but not over empty text" {
	for back_end in $BACK_ENDS; do
		use "$back_end" "CREATE TABLE t (k text PRIMARY KEY, name text, qty integer);
			INSERT INTO t VALUES ('a', 'old', 1), ('b', 'old', 2)"
		stream 'k\tname\tqty\na\t\\N\t5\nb\t\t\nc\tfirst\t\\N\nc\t\\N\t7\na\t\\N\t\\N\n'
		fails 0 'fxload "$DB" t --upsert k --keep-on-null <in' '2 records repeated'
		rows_are 'SELECT * FROM t ORDER BY k' 'a|old|5\nb||2\nc|first|7\n'
	done
}

@test "--upsert counts repeats that are far apart, and takes a stream of keys alone" {
	for back_end in sqlite postgres; do
		use "$back_end"
		numbered 70000
		printf '1\tlast\n' >>in
		fails 0 'fxload "$DB" t --create --upsert id <in' '1 record repeated a key'
		succeeds 'printf "id\n1\nnew\n" | fxload "$DB" t --upsert id' ''
		rows_are "SELECT count(*), min(name) FROM t" '70001|last\n'
	done
}

@test "--upsert is not misled by a table's name" {
	for back_end in sqlite postgres; do
		use "$back_end"
		for table in new w t r; do
			printf 'w\tt\tr\na\t1\t1\n' | fxload "$DB" $table --create --upsert w
			printf 'w\tt\tr\na\t2\t\\N\nb\t3\t3\n' | fxload "$DB" $table --upsert w --keep-on-null
			printf 'w\na\nc\n' | fxload "$DB" $table --upsert w
			rows_are "SELECT * FROM \"$table\" ORDER BY 1" 'a|2|1\nb|3|3\nc|NULL|NULL\n'
		done
	done
}

@test "--upsert refuses keys that are not unique in the table" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE t (id integer PRIMARY KEY, name text)'
		numbered 1
		fails 1 'fxload "$DB" t --upsert name <in' 'needs a primary key or a unique index'
		fails 1 'fxload "$DB" t --upsert nmae <in' 'did you mean "name"?'
	done
}

@test "--sql binds columns, and leaves colons in strings, names and comments alone" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE t (":a" text, b text, c text, d text)'
		stream "Order ID\\tNAME\\n007\\tit's :name\\n"
		export SQL="INSERT INTO t (\":a\", b, c, d) /* :no */ -- :nor
			VALUES (:[Order ID], 'it''s :name', :name, :name);"
		succeeds 'fxload "$DB" --sql "$SQL" <in' ''
		rows_are 'SELECT * FROM t' "007|it's :name|it's :name|it's :name\\n"
		fails 1 'fxload "$DB" --sql "DELETE FROM t WHERE b = :nme" <in' 'did you mean "NAME"?'
		fails 2 'fxload "$DB" --sql "DELETE FROM t" <in' 'the statement uses no column'
		fails 1 'fxload "$DB" --sql "DELETE FROM gone WHERE b = :name" --rejects bad.csv <in' gone
		[[ ! -e bad.csv ]]
	done
}

@test "a record that matches no row does not end --sql" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE t (n integer); INSERT INTO t VALUES (2), (4), (6)'
		stream 'n\n1\n2\n3\n4\n5\n'
		succeeds 'fxload "$DB" --sql "DELETE FROM t WHERE n = :n" <in' ''
		rows_are 'SELECT * FROM t' '6\n'
		stream 'n\n1\n2\n3\n'
		succeeds 'fxload "$DB" --sql "INSERT INTO t VALUES (:n) RETURNING n" <in' ''
		rows_are 'SELECT sum(n) FROM t' '12\n'
	done
}

@test "--sql sets aside the records that fail, and applies the rest once" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE t (qty integer CHECK (qty >= 0)); INSERT INTO t VALUES (10)'
		stream 'n\n3\n100\n4\n5\n1\n'
		fails 0 'fxload "$DB" --sql "UPDATE t SET qty = qty - :n" --rejects bad.csv <in' '2 records rejected'
		rows_are 'SELECT * FROM t' '2\n'
	done
}

@test "a view is loaded as an INSERT would load it" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE t (id text, name text); CREATE VIEW v AS SELECT * FROM t'
		[[ $back_end != *sqlite ]] ||
			sql 'CREATE TRIGGER x INSTEAD OF INSERT ON v BEGIN INSERT INTO t VALUES (NEW.id, NEW.name); END'
		numbered 2
		succeeds 'fxload "$DB" v <in' ''
		rows_are 'SELECT id FROM t' '1\n2\n'
	done
}

@test "a value of 70,000 characters goes in and comes out whole, among short ones" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE t (id integer, name varchar(70000))'
		numbered 100
		printf '101\t%s\n102\t%04095d\n103\t%04096d\n' "$(printf 'é%.0s' {1..70000})" 0 0 >>in
		succeeds 'fxload "$DB" t <in' ''
		rows_are 'SELECT max(length(name)) FROM t' '70000\n'
		fxquery "$DB" --table t | cmp - in
	done
}

@test "a NUL is kept by SQLite, and is a bad record where it would cut the value" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE t (v text)'
		stream 'v\n\\\\x00\na\\x00b\n'
		if [[ $back_end == sqlite ]]; then
			fxload "$DB" t <in
			fxquery "$DB" --table t | cmp - in
		else
			fails 1 'fxload "$DB" --sql "INSERT INTO t VALUES (:v)" <in' 'record 2 ' 'holds a NUL'
		fi
	done
}

@test "options that do not go together are usage errors" {
	fails 2 'echo a | fxload' 'give a database'
	fails 2 'echo a | fxload a.db t --call p' 'one of TABLE, --call and --sql'
	fails 2 'echo a | fxload a.db --sql x --create' 'need a TABLE'
	fails 2 'echo a | fxload a.db t --keep-on-null' 'needs --upsert'
	fails 2 'echo a | fxload "" t --create' 'but it is empty'
	fails 2 'echo a | fxload DSN=erp t --create' 'odbc:CONNECTION'
	fails 2 'echo a | fxload :memory: a.b.c' 'neither NAME nor SCHEMA.NAME'
	fails 2 'echo a | fxload :memory: --call p' 'SQLite has no procedures'
	fails 2 'echo a | fxload :memory: --sql "SELECT :a, ?"' 'as :name'
	fails 2 'echo a | fxload :memory: --sql "SELECT :a; SELECT 2"' 'exactly one statement'
	fails 2 'echo a | fxload postgresql:///staging --sql "SELECT :a, \$1"' 'not as $1'
	fails 1 'echo a | fxload a.db t' 'a.db: No such file or directory; --create makes a database'
	[[ ! -e a.db ]]
}
