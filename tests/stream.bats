# What every command shares: the stream, its failure marks, options and messages.

load common

# Runs a command on a terminal, with its output as a terminal would get it.
on_terminal() {
	script -qec "$1" /dev/null </dev/null
}

@test "a failure mark is passed on in silence, wherever it stands" {
	for stream in '\\!' 'a\n\\!' 'a\n1\n\\!\n2\n' 'a\tb\n1\t2\n\\!a\tb\n'; do
		try "printf '$stream' | fxwrite -t fx"
		status_is 1
		stderr_is ''
		[[ $(tail -c 2 .stdout) == '\!' ]]
	done
}

@test "a failure stored in a file is reported" {
	try 'fxread absent.csv >t.fx'
	fails 1 'fxread t.fx' 't.fx: the command that wrote this stream failed'
}

@test "no bytes, or a last line without its end, is a failure" {
	fails 1 'true | fxwrite' 'no header'
	fails 1 "printf 'a\n1' | fxwrite" 'cut short'
}

@test "a usage error and a caught signal leave the mark too" {
	fails 2 'fxread --sikp 1' 'did you mean --skip?'
	stdout_is '\\!'
	mkfifo in
	fxread in >out 3>&- &
	exec 4>in
	printf 'a,b\n1,2\n' >&4
	until [[ -s out ]]; do sleep 0.02; done
	kill -TERM $!
	wait $! || true
	file_is out 'a\tb\n1\t2\n\\!'
}

@test "a writer killed at a line end fails its reader, in any format" {
	mkfifo in
	for writer in 'fxread in' 'fxwrite <in'; do
		rm -f seen pid
		reader=$([[ $writer == fxread* ]] && echo 'fxwrite' || echo 'fxread')
		bash -c "(echo \$BASHPID >pid; exec $writer) | $reader >seen" 2>said 3>&- &
		exec 4>in
		printf 'a\tb\n1\t2\n' >&4
		until [[ -s seen ]]; do sleep 0.02; done
		kill -KILL "$(<pid)"
		status=0
		wait $! || status=$?
		exec 4>&-
		[[ $status == 1 ]]
		grep -q 'failed or was killed' said
	done
}

@test "a later success does not hide an earlier failure on the same pipe" {
	printf 'a,b\n1,2\n' >t.csv
	fails 1 '{ fxwrite </dev/null; fxread t.csv | fxwrite; } | fxread' 'failed or was killed'
}

@test "fxwrite leaves no mark line in CSV" {
	try "printf 'a\n1\n\\\\!' | fxwrite"
	status_is 1
	stdout_is 'a\n1\n'
}

@test "a reader that goes away is success" {
	{ echo a,b && seq -f '%g,x' 500000; } >t.csv
	succeeds 'set -o pipefail; fxread t.csv | fxwrite | head -n 1' 'a,b\n'
}

@test "a damaged stream is refused, by record number or by _path and _line" {
	fails 1 "printf 'a\tb\n1\t2\n3\n' | fxwrite" 'record 2 ("3"): expected 2 fields, found 1'
	fails 1 "printf 'a\tb\n1\tC:\\\\\\\\q\\\\q\n' | fxwrite" 'record 1' 'b:' 'not escaped'
	fails 1 "printf 'a\tb\n1\t\xff\n' | fxwrite" 'not UTF-8'
	fails 1 "printf 'a\tb\n1\t2\na\tb\n' | fxwrite" 'record 2' 'fxread A B'
	fails 1 "printf 'a\ta\n' | fxwrite" 'two columns are named "a"'
	fails 1 "printf 'k\t_path\t_line\n\tin.csv\t17\n' | fxwrite -o '{k}'" 'in.csv:17:'
}

@test "raw CSV piped into a command gets the hint, and a stream of one such name does not" {
	fails 1 "printf 'a,b\n1,2\n' | fxwrite" 'start the pipeline with fxread'
	fails 1 "printf 'a\tb\r\n1\t2\r\n' | fxwrite" 'start the pipeline with fxread'
	succeeds "printf '\"a,b\"\n\"1,2\"\n' | fxread | fxwrite" '"a,b"\n"1,2"\n'
}

@test "names match exactly, else ignoring case, but never by a guess" {
	succeeds "printf 'Été\tété\tÜber\n1\t2\t3\n' | fxwrite -c été,üBER" 'été,Über\n2,3\n'
	fails 1 "printf 'Été\tété\n' | fxwrite -c ÉTÉ" 'could be "Été" or "été"'
}

@test "values reach a terminal, and messages, with their controls spelled out" {
	printf 'a,b\n\033[2J,\xc2\x9b\n' >t.csv
	[[ $(on_terminal 'fxread t.csv') == *'\x1b[2J	\xc2\x9b'* ]]
	[[ $(on_terminal 'fxread t.csv | fxwrite') == *'\x1b[2J'* ]]
	[[ $(on_terminal 'fxread absent.csv') != *'\!'* ]]
	fails 1 "fxread \$'\e[2J'" '\x1b[2J'
}

@test "every instruction set gives the same bytes, and an absent one is refused" {
	awk 'BEGIN { print "a,b"; for (n = 0; n < 30000; n++) printf "%d,\"é\"\"\t%*s\r\n\"\r\n", n, n % 70, "," }' >t.csv
	FX_SIMD=plain fxread t.csv >plain.fx
	fails 2 'FX_SIMD=abacus fxread t.csv' 'FX_SIMD takes'
	mapfile -t available < <(grep -oE 'avx512|avx2|sse2|neon|plain' .stderr)
	for simd in "${available[@]}"; do
		FX_SIMD=$simd fxread t.csv | cmp - plain.fx
		FX_SIMD=$simd fxwrite --eol crlf <plain.fx | tail -n +2 | cmp - <(tail -n +2 t.csv)
	done
}

@test "work that outlasts a second shows progress on a terminal, and clears it" {
	local slow='{ echo a,b; for n in {1..8}; do echo $n,x; sleep 0.2; done; } | fxread >out'
	[[ $(on_terminal "bash -c '$slow'") == *'fxread:  0.0 kB'*$'\r\033[K' ]]
	succeeds "$slow" ''
}

@test "a second value for an option is refused, not dropped" {
	printf 'secret,b,c\n1,2,3\n' >t.csv
	fails 2 'fxread t.csv | fxwrite -x secret -x b' 'give -x once, with commas'
	fails 2 'fxread --begins 1 --begins 3 t.csv' 'give --begins once'
	succeeds 'fxread --null 1 --null 2 t.csv | fxwrite' 'secret,b,c\n,,3\n'
}

@test "rejects are never replaced by the data, but may be by rejects" {
	printf 'a,b\n1,2\n3\n' >t.csv
	fails 1 'fxread --rejects x.csv t.csv | fxwrite -o x.csv' 'x.csv holds rejects'
	succeeds 'fxread -c line,record x.csv' 'line\trecord\n3\t3\n'
	succeeds "fxread x.csv | fxfilter 'line > 3' | fxwrite -o x.csv" ''
	file_is x.csv 'path,line,reason,record\n'
}

@test "rejects are never appended to a file that holds something else" {
	printf 'a,b\n1,2\n3\n' >t.csv
	fails 2 'fxread --rejects t.csv t.csv' 'other than rejects'
	file_is t.csv 'a,b\n1,2\n3\n'
}
