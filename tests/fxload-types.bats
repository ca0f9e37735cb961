# What a database would change without a word, procedures, and passwords.

load common
load database

# sorts TYPE GOOD STORED BAD: of the values, separated by |, the good ones are stored so and the
# bad ones rejected by fxload itself, which names the column's type.
sorts() {
	local nbad
	sql "DROP TABLE IF EXISTS t; CREATE TABLE t (v $1)"
	tr '|' '\n' <<<"v|$2|$4" >in
	nbad=$(tr '|' '\n' <<<"$4" | wc -l)
	rm -f bad.csv
	fails 0 'fxload "$DB" t --rejects bad.csv <in' " $nbad record"
	[[ $(grep -c '^standard input,[0-9]*,"v (' bad.csv) == "$nbad" ]]
	PGTZ=UTC rows_are 'SELECT v FROM t' "${3//|/\\n}\\n"
}

@test "PostgreSQL is given no number that it would round" {
	for back_end in $POSTGRESES; do
		use "$back_end"
		sorts 'numeric(5,2)' '1.5|1.0100| -2 |125e-2|NaN' '1.50|1.01|-2.00|1.25|NaN' '1.005|1e-3|1,5'
		sorts numeric '89440000000000000017|1.10' '89440000000000000017|1.10' 'x'
		sorts bigint '007' '7' '1.5'
		sorts real '0.1|16777216' '0.1|1.6777216e+07' '16777217|0.123456789012'
		sorts float8 '0.30000000000000004|-Infinity' '0.30000000000000004|-Infinity' '9007199254740993|89440000000000000017'
		sorts money '1.50|$1,000.25' '$1.50|$1,000.25' '1.505|$1,000.001|1,5'
	done
}

@test "PostgreSQL is given no text that it would cut" {
	for back_end in $POSTGRESES; do
		use "$back_end"
		sorts 'varchar(3)' 'ééé|a ' 'ééé|a ' 'abcd|abc '
		sorts name 'a' 'a' "$(printf 'é%.0s' {1..32})"
		sorts '"char"' 'a' 'a' 'ab'
	done
}

@test "PostgreSQL is given no date that it could misread or cut" {
	for back_end in $POSTGRESES; do
		use "$back_end"
		sorts date '2020-02-01|20200201|2020-02-01 00:00:00|infinity' '2020-02-01|2020-02-01|2020-02-01|infinity' \
			'01/02/2020|20-02-01|today|2020-02-30|2020-02-01 10:00:00'
		sorts 'timestamp(3)' '2020-02-01T10:00:00.1230Z' '2020-02-01 10:00:00.123' \
			'2020-02-01 10:00:00.1234|2020-02-01 10:00:00+02|01/02/2020 10:00'
		PGTZ=Asia/Tokyo sorts timestamptz '2020-02-01 10:00:00+02|2020-02-01 10:00' \
			'2020-02-01 08:00:00+00|2020-02-01 10:00:00+00' '2020-02-01 10:00:00.1234567'
		sorts 'time(0)' '10:00:01' '10:00:01' '10:00:01.5|10:00+02|2020-02-01 10:00'
		sorts 'interval(1)' '37:30:00.5' '37:30:00.5' '00:00:00.25'
	done
}

@test "the checks see through domains, arrays and ranges" {
	for back_end in $POSTGRESES; do
		use "$back_end" 'CREATE DOMAIN price AS numeric(5,2); CREATE DOMAIN cost AS price'
		sorts cost '1.5' '1.50' '1.005'
		sorts 'numeric(5,2)[]' '{1.5,NULL}|' '{1.50,NULL}|NULL' '{1,1.005}'
		sorts daterange '[2020-02-01,)|empty' '[2020-02-01,)|empty' '[01/02/2020,)'
	done
}

@test "the message names the column, its type, the value and the cure" {
	use postgres 'CREATE TABLE t (d date, n numeric(5,2), u uuid)'
	fails 1 'printf "n\n1.005\n" | fxload "$DB" t' 'n (numeric(5,2)): "1.005" would be rounded'
	fails 1 'printf "d\n01/02/2020\n" | fxload "$DB" t' 'd (date): "01/02/2020" is not an ISO date' 'date(x, FORMAT)'
	fails 1 'printf "u\nx\n" | fxload "$DB" t' 'u: invalid input syntax for type uuid: "x"'
}

@test "the parameters of --sql are checked too" {
	for back_end in $POSTGRESES; do
		use "$back_end" 'CREATE TABLE t (d date, n integer)'
		export SQL='INSERT INTO t VALUES (:d, :n)'
		fails 1 'printf "d\tn\n01/02/2020\t1\n" | fxload "$DB" --sql "$SQL"' 'is not an ISO date'
		succeeds 'printf "d\tn\n\t\n" | fxload "$DB" --sql "$SQL"' ''
		rows_are 'SELECT * FROM t' 'NULL|NULL\n'
	done
}

@test "SQLite is given no value that a column's affinity would change" {
	for back_end in $SQLITES; do
		use "$back_end"
		sorts INTEGER '007|9223372036854775807' '7|9223372036854775807' \
			'n/a|1,000| |89440000000000000017|9223372036854775808|1234567890123456789.0'
		sorts 'DECIMAL(20,2)' '1.10' '1.1' '90071992547409.931|1e999|1e-999'
		sorts REAL '0.1' '0.1' '9007199254740993'
		sorts STRING '7|-1.5|A007|' '7|-1.5|A007|' '007|1.10|1E5| 7|+7|.5|89440000000000000017'
		sorts DATE '2020-02-01|01/02/2020|20200201|' '2020-02-01|01/02/2020|20200201|NULL' '01022020'
		sql 'CREATE TABLE s (v ANY) STRICT'
		succeeds 'printf "v\n007\n" | fxload "$DB" s' ''
		rows_are 'SELECT v FROM s' '007\n'
	done
}

PROCEDURE='CREATE TABLE t (sku text, qty integer, day date, note text);
	CREATE PROCEDURE add(sku text, "Qty" integer, day date DEFAULT NULL, note text DEFAULT $$usual$$)
	LANGUAGE plpgsql AS $$ BEGIN
		INSERT INTO t VALUES (sku, "Qty", day, note);
		IF "Qty" < 0 THEN RAISE EXCEPTION $m$no negative stock of %$m$, sku; END IF;
	END $$;'

@test "--call passes columns to a procedure by name, and leaves it its defaults" {
	for back_end in $POSTGRESES; do
		use "$back_end" "$PROCEDURE"
		stream 'qty\tSKU\n1\t007\n\t\n2\ta\\nb\n'
		succeeds 'fxload "$DB" --call public.ADD <in' ''
		rows_are 'SELECT * FROM t' '007|1|NULL|usual\n|NULL|NULL|usual\na\nb|2|NULL|usual\n'
	done
}

@test "what a procedure raises makes a bad record, and undoes what it did for it" {
	for back_end in $POSTGRESES; do
		use "$back_end" "$PROCEDURE"
		stream 'sku\tqty\tday\nA\t1\t\nB\t-1\t\nC\t1\t01/02/2020\nD\t1\t2020-02-01\n'
		fails 1 'head -n 3 in | fxload "$DB" --call add' 'record 2 ' 'no negative stock of B'
		rows_are 'SELECT count(*) FROM t' '0\n'
		fails 0 'fxload "$DB" --call add --rejects bad.csv <in' '2 records rejected'
		rows_are 'SELECT sku FROM t' 'A\nD\n'
	done
}

@test "a procedure that is itself at fault stops the load, and rejects nothing" {
	for back_end in $POSTGRESES; do
		use "$back_end" "$PROCEDURE DROP TABLE t"
		fails 1 'printf "sku\tqty\nA\t1\n" | fxload "$DB" --call add --rejects bad.csv' 'relation "t" does not exist'
		[[ ! -e bad.csv ]]
		fails 1 'printf "sku\tqty\tnot\n" | fxload "$DB" --call add' 'has no parameter "not"; did you mean "note"?'
		fails 1 'printf "sku\n" | fxload "$DB" --call add' 'needs a column "Qty"'
		fails 1 'printf "sku\n" | fxload "$DB" --call nothing' 'there is no procedure "nothing"'
	done
}

@test "--call runs functions, takes OUT parameters, and chooses among overloads by the columns" {
	for back_end in $POSTGRESES; do
		use "$back_end" "CREATE TABLE t (v text);
			CREATE FUNCTION f(a text) RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (a) RETURNING 1';
			CREATE FUNCTION f(a text, b text) RETURNS void LANGUAGE sql AS 'INSERT INTO t VALUES (a || b)';
			CREATE PROCEDURE p(OUT n int, a text) LANGUAGE sql AS 'INSERT INTO t VALUES (a) RETURNING 1'"
		succeeds 'printf "b\ta\n2\t1\n" | fxload "$DB" --call f' ''
		succeeds 'printf "a\n3\n4\n" | fxload "$DB" --call f' ''
		succeeds 'printf "a\n5\n6\n" | fxload "$DB" --call p' ''
		rows_are 'SELECT * FROM t' '12\n3\n4\n5\n6\n'
	done
}

@test "credentials come from the environment, or from the database's own file" {
	local password='p@ss w;o}r{d%41+/'
	use postgres "CREATE ROLE clerk LOGIN PASSWORD '$password'"
	for DB in postgresql:///staging odbc:DSN=staging odbc:staging; do
		FX_DB_USER=clerk FX_DB_PASSWORD=$password succeeds 'fxquery "$DB" "SELECT user"' 'user\nclerk\n'
		FX_DB_USER=clerk FX_DB_PASSWORD=hunter2 fails 1 'fxquery "$DB" "SELECT 1"' 'authentication failed'
	done
	(umask 077 && echo "*:*:*:clerk:$password" >pgpass)
	PGPASSFILE=pgpass succeeds 'fxquery postgresql://clerk@/staging "SELECT user"' 'user\nclerk\n'
}

@test "a password in the address appears in no message" {
	for DB in postgresql://clerk:hunter2@/staging 'postgresql://clerk:hunter2%zz@/staging' \
		'postgresql://clerk:hunter2@[/staging' "postgresql://:5432/hunter2@/staging" \
		'postgresql:///staging?user=clerk&password=hunter2&x' mysql://clerk:hunter2@/staging \
		'dbname=staging password=hunter2' 'odbc:DSN=staging;UID=hunter2;PWD={hunter2}' \
		'odbc:DSN=none;PWD=hunter2'; do
		export DB
		try 'fxquery "$DB" "SELECT 1"'
		[[ $status != 0 && -s .stderr ]]
		run -1 grep hunter2 .stderr
	done
}
