# fxship on local files. sftp.bats has it on a server.
load common
load sftp

HEADER='path\tdestination\tsize\n'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	echo one >a.csv
	echo three >b.csv
}

@test "files go into a folder, which is made, and each is reported" {
	succeeds 'fxship --to out/day/ a.csv b.csv' "${HEADER}a.csv\tout/day/a.csv\t4\nb.csv\tout/day/b.csv\t6\n"
	holds out day/a.csv day/b.csv
	cmp b.csv out/day/b.csv
}

@test "a destination without a final slash is the file's new name" {
	succeeds 'fxship --to out/new.csv a.csv' "${HEADER}a.csv\tout/new.csv\t4\n"
	fails 1 'fxship --to out a.csv' 'out: it is a folder; end it with /'
}

@test "a template takes values from the stream, and none leads out of the folder" {
	printf 'path\tto\na.csv\t..\nb.csv\tx/y\n' >list
	succeeds "fxship --to 'out/{to}/' <list" "${HEADER}a.csv\tout/%2E%2E/a.csv\t4\nb.csv\tout/x%2Fy/b.csv\t6\n"
	fails 2 "fxship --to 'out/{to}/' a.csv" 'needs a stream'
}

@test "two sources with one destination are refused before anything is sent" {
	mkdir other && echo two >other/a.csv
	fails 1 'fxship --to out/ b.csv a.csv other/a.csv' 'a.csv and other/a.csv would both go to out/a.csv'
	fails 1 'fxship --zip out/x.zip a.csv other/a.csv' 'would both be a.csv in out/x.zip'
	[[ ! -e out ]]
}

@test "one bad source delivers none, and moves none" {
	fails 1 'fxship --move --to out/ a.csv missing' 'missing: No such file'
	fails 1 'fxship --move --to out/ a.csv .' 'it is a folder; list its files with fxls'
	mkfifo pipe
	fails 1 'fxship --to out/ a.csv pipe' 'not a regular file'
	[[ ! -e out && -e a.csv ]]
}

@test "a failed or killed producer delivers nothing" {
	fails 1 "printf 'path\na.csv\n\\\\!' | fxship --move --to out/"
	fails 1 "printf 'path\na.csv\nb.c' | fxship --move --to out/"
	[[ ! -e out && -e a.csv ]]
}

@test "no input changes nothing and says so; no rows keeps the header" {
	try "echo | fxship --zip x.zip --to '{anything}/'"
	status_is 0
	stdout_is '\n'
	stderr_has 'no input'
	succeeds 'echo path | fxship --to out/' "$HEADER"
	try 'echo path | fxship --zip x.zip'
	status_is 0
	stderr_has 'x.zip was not written'
	[[ ! -e x.zip && ! -e out ]]
}

@test "--move removes the sources, and --done numbers a name that is taken" {
	succeeds 'fxship --move --to out/ b.csv >/dev/null' ''
	succeeds 'fxship --done sent --to out/ a.csv >/dev/null' ''
	echo two >a.csv
	succeeds 'fxship --done sent --to out/ a.csv >/dev/null' ''
	[[ ! -e a.csv && ! -e b.csv ]]
	file_is sent/a.csv 'one\n'
	file_is sent/a_2.csv 'two\n'
	file_is out/a.csv 'two\n'
}

@test "a file listed for two destinations reaches both before it is moved" {
	succeeds "printf 'path\tto\na.csv\tx\na.csv\ty\n' | fxship --done sent --to 'out/{to}/' >/dev/null" ''
	holds out x/a.csv y/a.csv
	holds sent a.csv
}

@test "a file is never its own destination, or a member of itself" {
	fails 1 'fxship --move --to ./ a.csv' 'its own destination'
	fxship --zip all.zip a.csv
	fails 1 'fxship --move --zip all.zip b.csv all.zip' 'the archive itself'
	file_is a.csv 'one\n'
	file_is b.csv 'three\n'
}

@test "a source that another run holds is passed over" {
	try 'flock a.csv fxship --move --to out/ a.csv b.csv'
	status_is 0
	stdout_is "${HEADER}b.csv\tout/b.csv\t6\n"
	stderr_has 'another run has it'
	[[ -e a.csv ]]
}

@test "overlapping runs deliver each file once" {
	mkdir in && (cd in && touch {1..300})
	printf '%s\n' path in/* >list
	fxship --move --to one/ <list >first 2>/dev/null &
	fxship --move --to two/ <list >second 2>/dev/null
	wait $!
	diff <(tail -qn +2 first second | cut -f1 | sort) <(tail -n +2 list | sort)
	holds in
}

@test "a source that changes while it is read is neither delivered nor moved" {
	head -c 1M /dev/zero >big
	mkfifo slow
	{ head -c 1 && echo more >>big && cat; } <slow >/dev/null 3>&- &
	fails 1 'fxship --move --to slow big' 'big: it changed while it was being read'
	[[ -e big ]]
}

@test "a full disk keeps the old file and the source" {
	head -c 1M /dev/zero >big
	mkdir out && echo old >out/big
	fails 1 'ulimit -f 100; fxship --move --to out/ a.csv big' 'out/big: File too large'
	holds out big
	file_is out/big 'old\n'
	[[ -e big && -e a.csv ]]
	fails 1 'fxship --to out/ a.csv >/dev/full' 'No space left'
}

@test "a new file has its source's mode, and a replaced one keeps its own" {
	chmod 600 a.csv
	mkdir out && touch out/b.csv && chmod 640 out/b.csv
	succeeds 'fxship --to out/ a.csv b.csv >/dev/null; stat -c %a out/*' '600\n640\n'
}

@test "the work is finished even if the reader has gone" {
	mkfifo gone
	succeeds 'exec 4<>gone 5>gone 4<&-; fxship --move --to out/ a.csv >&5' ''
	[[ -e out/a.csv && ! -e a.csv ]]
}

@test "--gzip delivers each as NAME.gz, and reports the size delivered" {
	try 'fxship --gzip --to out/ a.csv'
	status_is 0
	stdout_is "${HEADER}a.csv\tout/a.csv.gz\t$(stat -c %s out/a.csv.gz)\n"
	succeeds 'gzip -dc out/a.csv.gz' 'one\n'
}

@test "--zip bundles the files, and delivers the archive if there is a --to" {
	try 'fxship --zip x.zip a.csv b.csv'
	status_is 0
	stdout_is "${HEADER}x.zip\tx.zip\t$(stat -c %s x.zip)\n"
	try 'fxship --zip keep/y.zip --to out/ --move a.csv b.csv'
	status_is 0
	stdout_is "${HEADER}keep/y.zip\tout/y.zip\t$(stat -c %s x.zip)\n"
	succeeds 'unzip -p out/y.zip b.csv a.csv' 'one\nthree\n'
	[[ -e keep/y.zip && ! -e a.csv ]]
}

@test "--tar compresses as its name says" {
	for kind in gz:gzip xz:xz bz2:bzip2; do
		fxship --tar "x.tar.${kind%:*}" a.csv b.csv
		succeeds "${kind#*:} -dc x.tar.${kind%:*} | tar -xO" 'one\nthree\n'
	done
}

@test "the sources of an archive stay if it cannot be delivered" {
	fails 1 'fxship --zip x.zip --move --to b.csv/ a.csv' 'Not a directory'
	[[ -e a.csv ]]
}

@test "odd names are data, in a folder and in an archive" {
	mkdir in untarred
	for name in "${ODD_NAMES[@]}"; do echo "$name" >"in/$name"; done
	succeeds 'fxls in | fxship --to out/ | fxship --tar all.tar >/dev/null' ''
	LC_ALL=C.UTF-8 tar -C untarred -xf all.tar
	diff -r in out
	diff -r in untarred
}

@test "options that cannot be meant are usage errors" {
	fails 2 'fxship a.csv' 'say where'
	fails 2 'fxship --zip x.zip --gzip --to out/ a.csv' 'choose one of --zip'
	fails 2 'fxship --move --done d --to out/ a.csv' 'choose one of --move'
	fails 2 'fxship --move --to me@host:in/ a.csv' 'sftp://'
	fails 2 'fxship --move --to ftp://host/in/ a.csv' 'sftp://'
	fails 2 'fxship --done sftp://partner/d/ --to out/ a.csv' 'local folder'
	[[ ! -e out && -e a.csv ]]
}

# bats test_tags=plain
@test "memory does not grow with the size of a file" {
	truncate -s 300M big
	for how in '--to /dev/null' '--gzip --to /dev/null' '--zip x.zip' '--tar x.tar.gz'; do
		# shellcheck disable=SC2086
		command time -f %M -o peak fxship $how big
		(($(<peak) < 64 * 1024))
	done
}

@test "the copy of a private file is private from its first byte, and a read-only one stays so" {
	mkdir private out && tee private/{1..40} <<<secret && chmod 600 private/* && chmod 400 private/9
	mkfifo out/last && touch last
	(umask 022 && ulimit -n 64 && exec fxship --to out/ private/* last >/dev/null 3>&-) &
	timeout 60 bash -c 'until ls -A out | grep -q ^.fx-; do sleep 0.01; done'
	modes=$(stat -c %a out/.fx-* | sort -u)
	cat out/last && wait $!
	[[ $modes == 600 ]]
	succeeds 'stat -c %a out/40 out/9' '600\n400\n'
}

@test "a destination in scp's spelling is refused, and a local one with a colon starts with ./" {
	echo 1 >f
	fails 2 'fxship --move --to partner:incoming/ f' 'a server is named as sftp://'
	succeeds 'fxship --move --to ./a:b/ f >/dev/null; cat a:b/f' '1\n'
}

@test "a source that a program is still writing is not taken away" {
	mkdir drop && echo 1 | tee drop/whole >drop/slow
	exec {writer}>>drop/slow
	fails 1 'fxship --move --to got/ drop/slow' 'drop/slow: a program is still writing it'
	try 'fxls drop | fxship --move --to got/'
	status_is 0
	stderr_is 'fxship: drop/slow: passed over, since a program is still writing it\n'
	exec {writer}>&-
	succeeds 'ls drop got' 'drop:\nslow\n\ngot:\nwhole\n'
}
