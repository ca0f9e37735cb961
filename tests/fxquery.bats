# shellcheck disable=SC2030,SC2031

load common
load database

@test "variables are bound, and never become SQL" {
	for back_end in $BACK_ENDS; do
		use "$back_end" "CREATE TABLE t (name text, qty integer); INSERT INTO t VALUES ('a', 9), ('it''s', 10)"
		succeeds 'fxquery "$DB" "SELECT qty FROM t WHERE name = :n AND qty > :q" -v "n=it'\''s" -v q=9' 'qty\n10\n'
		succeeds 'fxquery "$DB" "SELECT qty FROM t WHERE name = :n" -v "n=x'\'' OR 1 = 1 --"' 'qty\n'
		fails 2 'fxquery "$DB" "SELECT :n"' ':n has no value; give it one with -v n=VALUE'
	done
}

@test "a variable compares as a number with an expression, and as text with a text column" {
	for back_end in $BACK_ENDS; do
		use "$back_end" "CREATE TABLE t (a text); INSERT INTO t VALUES ('007'), ('7'), ('1.50')"
		succeeds 'fxquery "$DB" "SELECT count(*) AS n FROM t HAVING count(*) > :k" -v k=2' 'n\n3\n'
		for value in 007 7 1.50; do
			succeeds "fxquery \"\$DB\" 'SELECT a FROM t WHERE a = :a' -v a=$value" "a\\n$value\\n"
		done
	done
}

@test "PostgreSQL's casts, slices and strings hold no variables" {
	use postgres
	export SQL="SELECT :a::int + 1 AS a, (ARRAY[1,2])[one:one] AS b, \$x\$:no\$x\$ AS c, E'\\':no' AS d,
		ARRAY[:a] AS e /* /* :no */ :no */ FROM (SELECT 1 AS one) t"
	succeeds 'fxquery "$DB" "$SQL" -v a=1' "a\\tb\\tc\\td\\te\\n2\\t{1}\\t:no\\t':no\\t{1}\\n"
}

@test "a variable that would be misread as a date is refused" {
	for back_end in $POSTGRESES; do
		use "$back_end" 'CREATE TABLE t (day date)'
		fails 1 'fxquery "$DB" "SELECT * FROM t WHERE day > :d" -v d=01/02/2020' ':d (date): "01/02/2020" is not an ISO date'
	done
}

@test "columns with one name are told apart, and a statement may end in a semicolon or a comment" {
	for back_end in $BACK_ENDS; do
		use "$back_end"
		succeeds 'fxquery "$DB" "SELECT 1 AS a, 2 AS a;"' 'a\ta_2\n1\t2\n'
		succeeds 'fxquery "$DB" "SELECT 1 AS a -- one"' 'a\n1\n'
	done
	succeeds 'fxquery postgresql:///staging "SHOW TimeZone"' 'TimeZone\nUTC\n'
}

@test "a query cannot change the database" {
	for back_end in $BACK_ENDS; do
		use "$back_end" 'CREATE TABLE t (a integer); INSERT INTO t VALUES (1)'
		fails 1 'fxquery "$DB" "DELETE FROM t RETURNING a"'
		fails 1 'fxquery "$DB" "DROP TABLE t"'
		rows_are 'SELECT * FROM t' '1\n'
	done
}

@test "a query that fails part of the way fails the commands that it feeds" {
	for back_end in $BACK_ENDS; do
		use "$back_end"
		export SQL='WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)
			SELECT i, abs(-9223372036854745808 - i) FROM n'
		[[ $back_end != odbc-sqlite ]] || SQL="SELECT * FROM ($SQL)"
		fails 1 'fxquery "$DB" "$SQL" | fxwrite -o out.csv' 'fxquery: '
		[[ ! -e out.csv ]]
	done
}

@test "an endless result streams, and ends with its reader" {
	for back_end in $BACK_ENDS; do
		use "$back_end"
		export SQL='SELECT * FROM (WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n) endless'
		succeeds 'set -o pipefail; timeout 20 fxquery "$DB" "$SQL" | head -n 3' 'i\n1\n2\n'
	done
}

@test "results do not follow the settings of the session" {
	use postgres
	PGTZ=Asia/Tokyo PGDATESTYLE=German PGCLIENTENCODING=LATIN1 succeeds \
		"fxquery \"\$DB\" \"SELECT timestamptz '2020-02-01 00:00Z' AS t, chr(233) AS e\"" \
		't\te\n2020-02-01 00:00:00+00\té\n'
	use odbc-postgres
	TZ=Asia/Tokyo LC_ALL=C succeeds \
		"fxquery \"\$DB\" \"SELECT timestamptz '2020-02-01 00:00Z' AS t, chr(233) AS e\"" \
		't\te\n2020-02-01 00:00:00\té\n'
}

@test "SQLite's numbers come out whole, and its blobs in hexadecimal" {
	succeeds 'fxquery :memory: "VALUES (0.1), (0.1 + 0.2), (-2.0), (1e300), (1.0 / 3), (-9223372036854775808), (x'\''00ff'\''), (x'\'\'')"' \
		'column1\n0.1\n0.30000000000000004\n-2.0\n1e+300\n0.3333333333333333\n-9223372036854775808\n\\\\x00ff\n\\\\x\n'
}

@test "decimals of up to 15 digits come back from SQLite's REAL as they went in" {
	use sqlite 'CREATE TABLE t (v REAL)'
	awk 'BEGIN { srand(1); print "v"; for (i = 0; i < 50000; i++) printf "%d.%d7\n", rand() * 1e6, rand() * 1e8 }' >in
	fxload "$DB" t <in
	fxquery "$DB" --table t | cmp - in
}

@test "text that is not UTF-8, a mistyped name and a missing file are errors in SQLite" {
	use sqlite "CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 'x'), (2, CAST(x'e9' AS TEXT))"
	fails 1 'fxquery test.db --table t' 'record 2 ' 'b is not UTF-8'
	fails 1 'fxquery test.db "SELECT \"nmae\" FROM t"' 'no such column: nmae'
	fails 1 'fxquery none.db --table t' 'none.db: No such file'
	fails 1 'fxquery "odbc:Driver=SQLite3;Database=$PWD/none.db" --table t' 'cannot connect'
	[[ ! -e none.db ]]
	FX_MAX_RECORD=200K fails 1 'fxquery test.db "SELECT zeroblob(200000)"' FX_MAX_RECORD
}

@test "only the library of the back end in use is loaded" {
	LD_DEBUG=files fxquery :memory: 'SELECT 1' 2>loaded
	grep -q libsqlite3 loaded
	run -1 grep -E 'libpq|libodbc' loaded
}

# versions_are OPTIONS NAMES
versions_are() {
	succeeds "fxquery \"\$DB\" --table t --valid Since,until $1 | cut -f 1 | paste -s -d ' '" "name${2:+ }$2\\n"
}

@test "--as-of, --history and --since are right at the very boundaries" {
	for back_end in $BACK_ENDS; do
		for type in timestamp text; do
			use "$back_end" "CREATE TABLE t (name text, since $type, until $type); INSERT INTO t VALUES
				('a', '2015-01-01 00:00:00', '2016-01-01'), ('b', '2016-01-01T00:00:00', '2016-06-01 12:00:00.5'),
				('c', '2016-06-01 12:00:00.500', NULL), ('d', '2015-01-01', '9999-12-31'), ('e', '9000-01-01', NULL)"
			versions_are '--as-of 2014-12-31' ''
			versions_are '--as-of "2015-12-31 23:59:59.999999"' 'a d'
			versions_are '--as-of "2016-01-01 00:00:00"' 'b d'
			versions_are '--as-of "2016-06-01 12:00:00"' 'b d'
			versions_are '--as-of "2016-06-01T14:00:00.5+02:00"' 'c d'
			versions_are '--as-of ""' 'c d'
			versions_are '--as-of 9999-12-31' 'c e'
			versions_are '--history --as-of "2015-12-31 23:59:59"' 'a d'
			versions_are '--history --as-of 2016-01-01 --since ""' 'a b d'
			versions_are '--history --since "2015-12-31 23:59:59" --as-of 2016-01-01' 'a b'
			versions_are '--history --since 2016-01-01' 'b c'
			versions_are '--history --since "2016-06-01 12:00:00.5"' ''
		done
	done
}

@test "validity may be in days, empty or infinite, but not in a form that could be misread" {
	use postgres "CREATE TABLE t (name text, since date, until date); INSERT INTO t VALUES
		('a', '-infinity', '2016-01-01'), ('b', '2016-01-01', 'infinity'), ('c', NULL, '2016-01-02')"
	versions_are '--as-of "2015-12-31 23:59:59"' 'a c'
	versions_are '--as-of "2016-01-01 23:59:59"' 'b c'
	use sqlite "CREATE TABLE t (name, since, until); INSERT INTO t VALUES ('a', '2016-01-01', '')"
	versions_are '' 'a'
	sql "INSERT INTO t VALUES ('b', '01/02/2016', '')"
	fails 1 'fxquery "$DB" --table t --valid since,until' 'record 2 ' 'since: "01/02/2016" is not an ISO time'
	fails 1 'fxquery "$DB" --table t --valid since,untl' 'did you mean "until"?'
}

@test "options that do not go together are usage errors" {
	fails 2 'fxquery a.db' 'either a query or --table'
	fails 2 'fxquery a.db "SELECT 1" --table t' 'either a query or --table'
	fails 2 'fxquery a.db --table t --as-of 2016-01-01' 'need --valid'
	fails 2 'fxquery a.db "SELECT 1" --valid a,b' '--valid needs --table'
	fails 2 'fxquery a.db --table t --valid a' 'FROM,TO'
	fails 2 'fxquery a.db --table t --valid a,b --since 2016-01-01' '--since needs --history'
	fails 2 'fxquery a.db --table t --valid a,b --as-of 01/02/2016' '--as-of needs a time'
	stdout_is '\\!'
}
