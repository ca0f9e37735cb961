# Seeded random tables, against sort -s and SQLite: in memory, and with budgets that force a spill.
load common

# random_table SEED ROWS. A third of the rows share one key; any column but n may be empty or NULL.
random_table() {
	awk -v seed="$1" -v rows="$2" '
		function below(n) { return int(rand() * n) }
		function perhaps(value, r) { return (r = below(20)) > 1 ? value : r ? "" : "\\N" }
		BEGIN {
			srand(seed)
			OFS = "\t"
			split("a,ab,B,é,a long common prefix ", part, ",")
			print "n", "key", "few", "amount", "day", "word"
			for (n = 1; n <= rows; n++)
				print n, perhaps(below(3) ? "K" below(rows / 3) : "hot"), perhaps(below(4)),
				    perhaps(sprintf("%.2f", (below(2001) - 1000) / 4)),
				    perhaps(sprintf("%02d/%02d/%d", 1 + below(28), 1 + below(12), 1960 + below(20))),
				    perhaps(part[1 + below(5)] part[1 + below(5)] part[1 + below(5)])
		}'
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	random_table 1 15000 >a.fx
	# The right side has the common and blank keys too, but too seldom for the product to be vast.
	random_table 2 15000 | awk -F'\t' '++seen[$2] <= 8' >b.fx
	random_table 3 70000 >large.fx
	sqlite3 tables.db '.mode tabs' '.import a.fx a' '.import b.fx b' \
		'CREATE INDEX a_key ON a (key); CREATE INDEX b_key ON b (key)'
}

setup() {
	cd "$BATS_TEST_TMPDIR" && ln -s "$BATS_FILE_TMPDIR"/* .
}

# SQL for a column with NULL in place of the stream's empty and NULL.
filled() {
	echo "nullif(nullif($1, ''), '\\N')"
}

expect_sql() {
	sqlite3 -readonly -tabs -nullvalue '\N' tables.db "$1" >expected
	[[ -s expected ]]
}

# agrees INPUT COMMAND...: its records are those expected, and the small budgets do need TMPDIR.
agrees() {
	local budget
	for budget in 1G 600K 8K; do
		"$2" -S $budget "${@:3}" <"$1" >actual 2>messages
		tail -n +2 actual | cmp - expected
	done
	TMPDIR=absent run -1 "$2" -S 8K "${@:3}" <"$1"
	[[ $output == *'cannot create a temporary file in absent (TMPDIR)'* ]]
}

@test "fxsort agrees with sort -s" {
	awk -F'\t' '$4 ~ /\./ && $6 != "" && $6 != "\\N" || NR == 1' a.fx >in.fx
	tail -n +2 in.fx | LC_ALL=C sort -s -t $'\t' -k6,6r -k4,4n >expected
	agrees in.fx fxsort word:desc amount
}

@test "fxsort agrees with SQLite on numeric, date and descending keys with blanks" {
	local day
	day=$(filled day)
	expect_sql "SELECT * FROM a ORDER BY $(filled few) + 0 DESC NULLS LAST,
		substr($day, 7) || substr($day, 4, 2) || substr($day, 1, 2) NULLS LAST, rowid"
	agrees a.fx fxsort few:desc day:date=%d/%m/%Y
	expect_sql "SELECT * FROM a ORDER BY $(filled word) NULLS LAST,
		$(filled amount) + 0 DESC NULLS LAST, rowid"
	agrees a.fx fxsort word amount:num:desc
}

# bats test_tags=threads
@test "fxsort gives the same output with any number of threads" {
	FX_THREADS=1 fxsort word key <large.fx >expected
	FX_THREADS=2 fxsort word key <large.fx | cmp - expected
	FX_THREADS=7 fxsort -S 4M word key <large.fx | cmp - expected
}

# bats test_tags=threads
@test "fxsort takes in records while other threads get memory ready and write runs" {
	(echo n && seq -f %0500g 50000) >expected
	(echo n && seq -f %0500g 50000 -1 1) >in.fx
	for budget in 1G 4M; do
		FX_THREADS=2 fxsort -S $budget n:text <in.fx | cmp - expected
	done
	fails 1 '(ulimit -f 12000 && FX_THREADS=2 fxsort -S 4M n:text <in.fx)' \
		'cannot write a temporary file'
}

@test "fxmax agrees with SQLite" {
	local top order options
	while read -r top order options; do
		expect_sql "SELECT n, key, few, amount, day, word FROM (
			SELECT *, min(rowid) OVER (PARTITION BY key, few) AS seen, row_number() OVER (
				PARTITION BY key, few ORDER BY $(filled word) $order NULLS LAST,
				$(filled amount) + 0 $order NULLS LAST, rowid) AS place FROM a)
			WHERE place <= $top AND $(filled word) NOT NULL ORDER BY seen, place"
		# shellcheck disable=SC2086
		agrees a.fx fxmax -g key,few --top "$top" $options word amount
	done <<<$'1 DESC\n3 ASC --min\n500 DESC'
}

@test "fxmax counts the same groups without a winner when it spills" {
	fxmax -g key amount <a.fx 2>expected >/dev/null
	fxmax -S 8K -g key amount <a.fx 2>&1 >/dev/null | cmp - expected
	grep -q 'groups left out' expected
}

@test "every kind of join agrees with SQLite" {
	local on columns='a.*, b.n, b.amount, b.day, b.word' match
	for match in '' --match-empty; do
		on='a.key = b.key AND a.few = b.few'
		[[ $match ]] || on+=" AND $(filled a.key) || $(filled a.few) NOT NULL"
		set -- a.fx fxjoin -k few,key $match b.fx
		expect_sql "SELECT $columns FROM a JOIN b ON $on ORDER BY a.rowid, b.rowid"
		agrees "$@"
		expect_sql "SELECT $columns FROM a LEFT JOIN b ON $on ORDER BY a.rowid, b.rowid"
		agrees "$@" --left
		mv expected left
		expect_sql "SELECT NULL, key, few, NULL, NULL, NULL, n, amount, day, word FROM b
			WHERE NOT EXISTS (SELECT 1 FROM a WHERE $on) ORDER BY rowid"
		cat expected >>left && mv left expected
		agrees "$@" --full
		expect_sql "SELECT * FROM a WHERE EXISTS (SELECT 1 FROM b WHERE $on) ORDER BY rowid"
		agrees "$@" --semi
		expect_sql "SELECT * FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE $on) ORDER BY rowid"
		agrees "$@" --anti
	done
}

@test "a join spills the rows of one key when they are too many" {
	printf 'key\nhot\nnone\nhot\n' >in.fx
	fxjoin -k key --full large.fx <in.fx | tail -n +2 >expected
	agrees in.fx fxjoin -k key --full large.fx
	(($(grep -c ^hot expected) == 2 * $(grep -c hot large.fx)))
}

@test "fxgroup agrees with SQLite" {
	local amount word
	amount=$(filled amount) word=$(filled word)
	expect_sql "SELECT key, count(*), count($amount),
		iif(count($amount), printf('%.2f', sum($amount)), NULL),
		iif(count($amount), printf('%.2f', min($amount + 0)), NULL), max($word),
		count(DISTINCT $word), count(DISTINCT $amount), group_concat($word),
		(SELECT word FROM a t WHERE t.key = a.key AND $word NOT NULL ORDER BY rowid),
		(SELECT word FROM a t WHERE t.key = a.key AND $word NOT NULL ORDER BY rowid DESC)
		FROM a GROUP BY key ORDER BY min(rowid)"
	agrees a.fx fxgroup -g key 'a = count()' 'b = count(amount)' 'c = sum(amount)' 'd = min(amount)' \
		'e = max(word)' 'f = distinct(word)' 'g = distinct(amount)' 'h = list(word)' \
		'i = first(word)' 'j = last(word)'
}

@test "one group spills its distinct values" {
	expect_sql "SELECT count(DISTINCT $(filled key)), printf('%.4f', avg($(filled amount))) FROM a"
	agrees a.fx fxgroup 'keys = distinct(key)' 'mean = round(avg(amount), 4)'
}

@test "--pivot agrees with SQLite" {
	local cells
	cells=$(sqlite3 tables.db "SELECT ', nullif(sum(few = ' || quote(few) || '), 0)'
		FROM a GROUP BY few ORDER BY min(rowid)")
	expect_sql "SELECT key $cells FROM a GROUP BY key ORDER BY min(rowid)"
	agrees a.fx fxgroup -g key --pivot few 'n = count()'
}

@test "--profile agrees with SQLite" {
	local col queries=()
	for col in key day word; do
		queries+=("SELECT '$col', 'text', count(v), count(DISTINCT v), min(v), max(v),
			(SELECT $col FROM a WHERE $(filled $col) NOT NULL GROUP BY 1
			ORDER BY count(*) DESC, min(rowid)) FROM (SELECT $(filled $col) AS v FROM a);")
	done
	expect_sql "${queries[*]}"
	cut -f2,5,6 a.fx >in.fx
	agrees in.fx fxgroup --profile
}

@test "fxfilter --distinct agrees with SQLite" {
	expect_sql 'SELECT * FROM a WHERE rowid IN (SELECT min(rowid) FROM a GROUP BY key, word)'
	agrees a.fx fxfilter --distinct=key,word
	cut -f2,3,6 a.fx >in.fx
	expect_sql 'SELECT key, few, word FROM a GROUP BY 1, 2, 3 ORDER BY min(rowid)'
	agrees in.fx fxfilter --distinct
}

@test "a spill needs few descriptors, and leaves nothing in TMPDIR" {
	mkdir tmp
	succeeds 'ulimit -n 16; TMPDIR=tmp fxjoin -S 8K -k key --left b.fx <a.fx >/dev/null' ''
	[[ -z $(ls -A tmp) ]]
}

@test "a temporary file that cannot grow is a clear error" {
	fails 1 'ulimit -f 100; TMPDIR=. fxsort -S 8K word <a.fx' 'cannot write a temporary file in . (TMPDIR)'
	stdout_is 'n\tkey\tfew\tamount\tday\tword\n\\!'
}

# bats test_tags=plain
@test "without -S, the budget follows a limit on memory" {
	local command
	{ echo k && seq 100000 400000 | sed "s/^/$(printf %0200d 0)/"; } >in.fx
	for command in 'fxsort k' 'fxmax -g k k' 'fxgroup -g k' 'fxjoin -k k in.fx' 'fxfilter --distinct'; do
		succeeds "(ulimit -v 50000 && $command) <in.fx | cmp - in.fx" ''
	done
}
