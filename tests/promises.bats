# The six promises of fx(7), each through every command that it concerns.

load common

# Each passes on the columns k and v of records whose keys are distinct and in order.
filters=(
	"fxread -f fx"
	"fxfilter 'k != \"none\"'"
	"fxfilter --distinct"
	"fxsplit -k k -d _ first rest+"
	"fxmax -g k k:text"
	"fxmap 'copy = v'"
	"fxsort k:text"
	"fxjoin -k k --left other.fx"
	"fxgroup -g k 'v = first(v)'"
	"fxwrite -t fx"
)
formats=(csv tsv xml json jsonl xlsx fx csv.gz)

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	printf 'k\tw\nk_01\tjoined\n' >other.fx
	printf 'k\tv\nk_01\t1\nk_02\t2\n' >good.fx
}

# A stream of these fields, as they are written in a stream.
stream_of() {
	local field n=0
	printf 'k\tv\n'
	for field; do
		printf 'k_%02d\t%s\n' $((++n)) "$field"
	done
}

# Passes on a whole stream, and is then sent the signal: nothing in the bytes tells of a failure.
struck() {
	local fifo=$BATS_TEST_TMPDIR/.fifo$BASHPID pid
	mkfifo "$fifo"
	fxread -f fx <"$fifo" &
	pid=$!
	{
		cat "$2"
		until grep -qs '^wchar: [1-9]' /proc/$pid/io; do sleep 0.01; done
		kill "-$1" $pid
		wait $pid
	} >"$fifo" 2>/dev/null
}
export -f struck

# The ways in which a command that gives this file can fail, one to a line.
failures_of() {
	printf '%s\n' "struck KILL $1" "struck TERM $1" "fxread $1 absent.fx" "head -c -1 $1" \
		'fxread --no-such-option' true
}

# passes_unchanged FILE: through every filter, format and database.
passes_unchanged() {
	local step
	for step in "${filters[@]}"; do
		echo "$step"
		bash -o pipefail -c "<$1 $step | fxmap -c k,v" | diff -a "$1" -
	done
	for step in "${formats[@]}"; do
		echo "$step"
		fxwrite -o "saved.$step" <"$1"
		fxread "saved.$step" | diff -a "$1" -
	done
	fxload saved.db t --create <"$1"
	fxquery saved.db --table t | diff -a "$1" -
	"$FX_ROOT/scripts/servers/postgres" run bash -eo pipefail -c '
		for db in postgresql:///staging odbc:DSN=staging; do
			fxload $db "t_${db%%:*}" --create <"$0"
			fxquery $db --table "t_${db%%:*}" | diff -a "$0" -
		done' "$1"
}

@test "1: a failure passes through every filter, and the old file stays" {
	local failure filter
	echo old >out.csv
	while read -r failure; do
		for filter in "${filters[@]}"; do
			echo "$failure | $filter"
			fails 1 "$failure | $filter | fxwrite -o out.csv"
			file_is out.csv 'old\n'
		done
	done < <(failures_of good.fx)
}

@test "1: after a failure no format makes a file" {
	local failure format
	mkdir out
	while read -r failure; do
		for format in "${formats[@]}"; do
			echo "$failure, $format"
			fails 1 "$failure | fxwrite -o 'out/{k}.$format'"
		done
	done < <(failures_of good.fx)
	succeeds 'ls -A out' ''
}

@test "1: after a failure no transaction is committed" {
	local failure
	stream_of old | fxload db.sqlite t --create
	while read -r failure; do
		echo "$failure"
		fails 1 "$failure | fxload db.sqlite t --replace"
		succeeds 'fxquery db.sqlite --table t' 'k\tv\nk_01\told\n'
	done < <(failures_of good.fx)
}

@test "1: after a failure of the list of files none is delivered, moved or written" {
	local failure
	fxls good.fx >list.fx
	while read -r failure; do
		echo "$failure"
		fails 1 "$failure | fxship --zip out.zip --to out/ --move"
		fails 1 "$failure | fxread --paths | fxwrite -o out.csv"
		fails 1 "$failure | fxeach true"
		[[ -e good.fx && ! -e out/good.fx && ! -e out.zip && ! -e out.csv ]]
	done < <(failures_of list.fx)
}

@test "1: a failure of any command that begins a pipeline, or of a joined one, reaches its end" {
	local failure
	for failure in 'fxls good.fx absent' "fxquery absent.db 'SELECT 1'" 'fxread absent.csv' \
		'fxship --to out/ absent' '<good.fx fxjoin -k k <(struck KILL other.fx)' \
		'struck KILL good.fx | fxwrite | fxread' 'struck KILL good.fx | fxwrite -t jsonl | fxread -f jsonl'; do
		echo "$failure"
		fails 1 "$failure | fxwrite -o out.csv"
		[[ ! -e out.csv ]]
	done
}

@test "1: a full disk is an error in every command" {
	local command
	fxload db.sqlite t --create <good.fx
	for command in "${filters[@]}" fxwrite 'fxls .' 'fxquery db.sqlite --table t' \
		'fxship --to out/ good.fx' 'fxwrite -o out.csv --list'; do
		echo "$command"
		fails 1 "$command <good.fx >/dev/full" 'No space left on device'
	done
}

@test "2: no value changes" {
	stream_of 007 1.10 1E5 -0 +1 .5 89440000000000000017 30/11/2021 2021-11-30 TRUE null NULL \
		' padded ' 'a,b;c|d' 'say "hi"' "it's" 'a\tb' 'a\nb' 'a\r\nb' 'C:\\new' '\\N' '\\.' '\\!' \
		'#1' 'Café 東京 📦' >values.fx
	passes_unchanged values.fx
}

@test "2: NULL and the empty string stay apart" {
	local filter
	stream_of '' '\N' >values.fx
	for filter in "${filters[@]}"; do
		[[ $filter != fxgroup* ]] || continue # aggregates pass over both
		echo "$filter"
		bash -c "<values.fx $filter | fxmap -c k,v" | diff values.fx -
	done
	fxload db.sqlite t --create <values.fx
	fxquery db.sqlite --table t | diff values.fx -
}

@test "3: no row vanishes from a stream of many blocks" {
	{ printf 'k\tv\n' && seq -f $'k_%06.0f\tsome text to fill the block' 20000; } >many.fx
	passes_unchanged many.fx
}

@test "3: rows read are rows written and rows rejected, in every command with --rejects" {
	local command
	awk 'BEGIN { print "k\tv"; for (i = 0; i < 30000; i++) print i % 3 ? "k_" i "\t" i : "bad\tx" }' >in.fx
	sed 's/^bad.*/bad/; y/\t/,/' in.fx >in.csv
	sqlite3 db.sqlite "CREATE TABLE t (k TEXT CHECK (k <> 'bad'), v TEXT)"
	for command in 'fxread in.csv' "fxfilter 'v >= 0'" 'fxsplit -k k -d _ a b' "fxmap 'w = v + 1'" \
		'fxload db.sqlite t'; do
		echo "$command"
		rm -f rejects.csv
		try "$command --rejects rejects.csv <in.fx >out.fx"
		status_is 0
		stderr_has 10000
		[[ $command != fxload* ]] || fxquery db.sqlite --table t >out.fx
		succeeds "fxgroup 'n = count()' <out.fx" 'n\n20000\n'
		succeeds "fxread rejects.csv | fxgroup 'n = count()'" 'n\n10000\n'
	done
}

@test "3: a ragged record stops every command that reads a stream" {
	local command
	printf 'k\tv\nk_01\t1\nk_02\n' >ragged.fx
	for command in "${filters[@]}" 'fxload db.sqlite t --create' 'fxeach true'; do
		echo "$command"
		fails 1 "$command <ragged.fx" field
	done
}

@test "4: arithmetic is exact" {
	stream_of 0.10 0.20 >cents.fx
	stream_of 90071992547409.93 90071992547409.94 >close.fx
	printf 'format fixed\nrow item /^I/\n  v 2- number\nend report /^T/\n  t 2- number\n  assert t == sum(v)\n' >sum.layout
	succeeds "fxmap 'v = v + 0.20' -c v <cents.fx" 'v\n0.30\n0.40\n'
	succeeds "fxfilter 'v + 0.20 == 0.3' <cents.fx" 'k\tv\nk_01\t0.10\n'
	succeeds "fxgroup 'v = sum(v)' <cents.fx" 'v\n0.30\n'
	succeeds "printf 'I0.1\nI0.2\nT0.3\n' | fxread -l sum.layout -c v" 'v\n0.1\n0.2\n'
	succeeds 'fxmax v <close.fx' 'k\tv\nk_02\t90071992547409.94\n'
	succeeds 'fxsort v:desc <close.fx | cut -f1' 'k\nk_02\nk_01\n'
}

@test "4: overflow is an error" {
	local nines=99999999999999999999999999999999999999
	stream_of $nines $nines >large.fx
	fails 1 "fxmap 'v = v * v' <large.fx" 999
	fails 1 "fxfilter 'v * v > 0' <large.fx" 999
	fails 1 "fxgroup 'v = sum(v)' <large.fx" digits
}

@test "5: values whose order is in doubt are refused, with the cure" {
	local command
	stream_of 31/01/2024 01/02/2024 >dates.fx
	stream_of 9 10 n/a >mixed.fx
	for command in 'fxmax v' 'fxsort v' "fxgroup 'm = max(v)'"; do
		echo "$command"
		fails 1 "$command <dates.fx" /2024 date
		fails 1 "$command <mixed.fx" n/a text
	done
}

@test "5: a mistyped column is refused by every command, which offers the nearest" {
	local command
	printf 'k\tamount\nk_01\t1\n' >in.fx
	for command in 'fxread -f fx -c amnt' "fxfilter 'amnt > 0'" 'fxsplit -k amnt -d _ a' 'fxmax amnt' \
		'fxmap -c amnt' 'fxsort amnt' 'fxjoin -k amnt=k other.fx' "fxgroup 's = sum(amnt)'" \
		"fxwrite -o '{amnt}.csv'"; do
		echo "$command"
		try "$command <in.fx"
		((status != 0))
		stderr_has amnt amount
	done
}

hostile=("'); DROP TABLE t; --" '$(touch struck)' '`touch struck`' '"; touch struck; "' '</v><x>&amp;'
	'","v":"' '=1+1' '@SUM(A1)' :v '{k}' %s%n)

@test "6: values that look like SQL, shell or markup stay values" {
	stream_of "${hostile[@]}" >hostile.fx
	passes_unchanged hostile.fx
	fxeach 'printf "%s\n" "$fx_v" >>seen' <hostile.fx
	printf '%s\n' "${hostile[@]}" | diff - seen
	[[ ! -e struck ]]
}

@test "6: a value does not lead out of the folder that was named" {
	mkdir -p deep/out deep/sent
	stream_of .. ../up /tmp/fx-escaped . >paths.fx
	fxwrite -o 'deep/out/{v}/x.csv' <paths.fx
	fxmap 'path = "good.fx"' <paths.fx | fxship --to 'deep/sent/{v}/'
	succeeds 'ls -A deep; find deep/out deep/sent -type f | wc -l' 'out\nsent\n8\n'
}

@test "6: a value does not become a formula in the formats for spreadsheets" {
	stream_of '=1+1' '@SUM(A1)' '+A1' '-A1' >formulas.fx
	succeeds "fxwrite -t excel-csv <formulas.fx | grep -c \"^k_0.,\\\"\\\\?'\"" '4\n'
	fxwrite -o book.xlsx <formulas.fx
	succeeds "unzip -p book.xlsx 'xl/worksheets/*' | grep -o '<f[ >]\|</sheetData>'" '</sheetData>\n'
}

@test "6: a value does not control the terminal, in output or in a message" {
	local command
	stream_of $'\e]0;title\a\e[2J' >escapes.fx
	touch $'\e[2J'
	fxload db.sqlite t --create <escapes.fx
	for command in "${filters[@]}" fxwrite 'fxwrite -t csv' 'fxls .' 'fxquery db.sqlite --table t' \
		"fxmap 'n = v + 1'" 'fxmax v:num'; do
		echo "$command"
		SHELL=/bin/bash script -qc "$command <escapes.fx" /dev/null </dev/null >screen
		grep -qF '[2J' screen
		succeeds $'grep -cF -e "\e[2J" -e "\e]" screen || true' '0\n'
	done
}
