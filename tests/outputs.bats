# Files as fxwrite makes them: whole or not at all, by a path template, and compressed.

load common

setup() {
	mkdir "$BATS_TEST_TMPDIR/work" && cd "$BATS_TEST_TMPDIR/work" || return
}

teardown() {
	[[ -z ${other-} ]] || rm -f "$other" "$other.link"
}

tree_is() {
	succeeds 'find . -mindepth 1 -printf "%P\n" | LC_ALL=C sort' "$1"
}

# signalled_writing SIGNAL PATH: fxwrite gets the signal once it has taken 20 MB, of a hundred keys.
signalled_writing() {
	mkfifo ../in
	(ulimit -n 64 && exec fxwrite -o "$2" <../in 3>&-) &
	{
		echo key
		yes "$(seq -f %0200g 100)" | head -n 100000
		kill "-$1" $!
		wait $! || true
	} >../in
	rm ../in
}

@test "a file that is replaced keeps its mode, and a new one follows the umask" {
	echo old >kept.csv
	chmod 604 kept.csv
	succeeds "umask 027; echo n | fxwrite -o kept.csv; echo n | fxwrite -o new.csv; stat -c %a *" '604\n640\n'
	file_is kept.csv 'n\n'
	tree_is 'kept.csv\nnew.csv\n'
}

@test "links are followed, even to a file that is not there yet" {
	mkdir a b
	ln -s ../b/second a/first
	ln -s real.csv b/second
	succeeds 'echo n | fxwrite -o a/first; echo m | fxwrite -o a/first' ''
	[[ -L a/first && -L b/second ]]
	file_is b/real.csv 'm\n'
	ln -s loop loop
	fails 1 'echo n | fxwrite -o loop' 'loop: Too many levels of symbolic links'
}

@test "devices, pipes and descriptors are written directly" {
	mkfifo pipe
	succeeds 'echo n | fxwrite -o pipe & cat pipe' 'n\n'
	succeeds 'echo n | fxwrite -o /dev/stdout | cat' 'n\n'
	succeeds 'echo old >log; echo n | fxwrite -o /dev/stdout >>log; echo m | fxwrite -o /dev/fd/5 5>>log' ''
	file_is log 'old\nn\nm\n'
	fails 1 'echo n | fxwrite -o /dev/full' '/dev/full: No space left on device'
	[[ -p pipe ]]
}

@test "a folder is not a file to write" {
	mkdir there
	touch plain
	fails 1 'echo n | fxwrite -o there' 'there: it is a folder'
	fails 1 'echo n | fxwrite -o missing/' 'missing/: it is a folder'
	fails 1 'echo n | fxwrite -o plain/x.csv' 'plain/x.csv: Not a directory'
}

@test "missing folders are made, but not by a run that fails" {
	fails 1 "printf 'n\n1\n2\t3\n' | fxwrite -o 'a/{n}/c.csv'" 'record 2'
	tree_is ''
	succeeds "printf 'n\n1\n' | fxwrite -o 'a/{n}/c.csv'" ''
	tree_is 'a\na/1\na/1/c.csv\n'
}

@test "a failure leaves the old file whole, and a file can be rewritten from itself" {
	{ echo n && seq 300000; } | tee copy >data.csv
	fails 1 "{ cat copy; echo 1,2; } | fxread -d , | fxwrite -o data.csv" 'standard input:300002'
	cmp data.csv copy
	succeeds 'fxread data.csv | fxwrite -o data.csv' ''
	cmp data.csv copy
	tree_is 'copy\ndata.csv\n'
}

@test "a write that fails leaves nothing" {
	fails 1 'ulimit -f 100; seq 100000 | fxwrite -o out.csv' 'out.csv: File too large'
	tree_is ''
}

# bats test_tags=threads
@test "a write that fails on the second thread, however late, leaves the old file" {
	seq -f %099g 100000 >../in.fx
	echo old >out.csv
	for kib in 6000 9765; do
		fails 1 "ulimit -f $kib; FX_THREADS=2 fxwrite -o out.csv <../in.fx" 'out.csv: File too large'
		file_is out.csv 'old\n'
		tree_is 'out.csv\n'
	done
}

@test "SIGKILL leaves no trace of a file being written" {
	signalled_writing KILL sub/out.csv
	tree_is ''
}

@test "a signal that can be caught leaves no trace of many files" {
	signalled_writing TERM '{key}.csv'
	tree_is ''
}

@test "what SIGKILL leaves of many files is removed by the next run, which spares a live run's" {
	signalled_writing KILL '{key}.csv'
	left=(.fx-*)
	[[ -f ${left[0]} ]]
	IFS=- read -r _ machine _ <<<"${left[0]}"
	touch ".fx-$machine-$$-1.tmp" .fx-notes.tmp
	succeeds 'echo n | fxwrite -o next.csv' ''
	tree_is ".fx-$machine-$$-1.tmp\n.fx-notes.tmp\nnext.csv\n"
}

@test "if one file cannot be put in place, those before it are taken back" {
	echo old >a.csv
	long=$(printf %0300d 0)
	fails 1 "printf 'k\na\nb\n' | sed '\$a $long' | fxwrite -o 'new/../{k}.csv'" 'File name too long'
	file_is a.csv 'old\n'
	tree_is 'a.csv\n'
}

@test "two names that the disk takes for one file are refused" {
	echo old >Leeds.csv
	ln -s Leeds.csv LEEDS.csv
	fails 1 "printf 'city\nYork\nLeeds\nLEEDS\n' | fxwrite -o '{city}.csv'" \
		'Leeds.csv and LEEDS.csv are one file on this disk'
	file_is Leeds.csv 'old\n'
	tree_is 'LEEDS.csv\nLeeds.csv\n'
	rm LEEDS.csv
	succeeds "printf 'city\nLeeds\nLEEDS\n' | fxwrite -o '{city}.csv'; cat Leeds.csv LEEDS.csv" \
		'city\nLeeds\ncity\nLEEDS\n'
}

@test "3000 files are made with 64 descriptors" {
	succeeds "ulimit -n 64; { echo k; seq 3000; seq 3000; } | fxwrite -o 'out/{k}.csv'" ''
	succeeds 'ls -A out | wc -l; cat out/* | grep -c k; cat out/2999.csv' '3000\n3000\nk\n2999\n2999\n'
}

@test "a value in a path cannot add or leave a folder" {
	printf '%s\n' k .. . ../up /root 50% ... 'a\x00b' '-n $(x)' >../keys.fx
	succeeds "fxwrite -o 'out/{k}/f' <../keys.fx; LC_ALL=C ls -A out" \
		'%2E\n%2E%2E\n%2Froot\n-n $(x)\n..%2Fup\n...\n50%25\na%00b\n'
	succeeds ls 'out\n'
}

@test "a template takes several columns, any letter case and doubled braces" {
	succeeds "printf 'a\tOrder ID\n1\t2\n' | fxwrite -o '{{{A}}}_{Order ID}.csv'; ls" '{1}_2.csv\n'
}

@test "an empty value, an unknown column or an open brace in a template is refused" {
	fails 1 "printf 'k\tv\na\t1\n\t2\n' | fxwrite -o '{k}.csv'" 'k is empty, so it cannot name a file'
	fails 1 "printf 'k\n\\\\N\n' | fxwrite -o '{k}.csv'" 'k is empty'
	fails 1 "echo city | fxwrite -o '{cty}.csv'" city
	fails 2 "echo k | fxwrite -o '{k.csv'" 'write {{ for a brace'
	tree_is ''
}

# bats test_tags=threads
@test ".gz is one gzip member, the same bytes on any number of cores, even if it will not shrink" {
	{ echo n && seq 500000 && head -c 900000 /dev/urandom | base64; } >in.csv
	succeeds 'fxwrite -o many.csv.gz <in.csv; FX_THREADS=1 fxwrite -o one.csv.gz <in.csv' ''
	gzip -dc many.csv.gz | cmp - in.csv
	cmp many.csv.gz one.csv.gz
	succeeds "gzip -l many.csv.gz | awk 'NR == 2 { print \$2 }'" "$(stat -c %s in.csv)\n"
}

# bats test_tags=threads
@test "a workbook can be gzipped, one compressor feeding another" {
	{ echo n && head -c 2000000 /dev/urandom | base64; } >in.fx
	fxwrite -o out.xlsx.gz <in.fx
	fxread out.xlsx.gz | cmp - in.fx
}

# bats test_tags=threads
@test "many gzip files are written at once" {
	{ echo k$'\t'v && seq 300000 | awk '{ print $1 % 300 "\t" $1 }'; } >in.fx
	succeeds "ulimit -n 64; fxwrite -o 'out/{k}.tsv.gz' <in.fx" ''
	gzip -dc out/*.gz | grep -v k | sort -nk2 | cmp - <(tail -n +2 in.fx)
}

# failing CALLS:ERROR[:when=N]...: prints the start of a command in which those system calls fail.
failing() {
	local fault injections=()
	for fault; do
		injections+=(-e "inject=${fault/:/:error=}")
	done
	echo "strace -qq -o /dev/null ${injections[*]}"
}

# bats test_tags=plain
@test "whichever call of a commit fails, every file is as it was" {
	echo old | tee a.csv >c.csv
	for fault in /^rename:EIO:when={1,2} linkat:ENOSPC:when={1,2,3} fsync:EIO:when=2 fchmod:EIO; do
		fails 1 "printf 'k\na\nb\nc\n' | $(failing "$fault") fxwrite -o '{k}.csv'" .csv:
		succeeds 'cat a.csv c.csv' 'old\nold\n'
		tree_is 'a.csv\nc.csv\n'
	done
}

# bats test_tags=plain
@test "a disk that fills while a second thread writes fails the run, and leaves nothing" {
	seq -f %099g 200000 >../in.fx
	fails 1 "FX_THREADS=2 $(failing pwrite64:ENOSPC:when=40+) -f fxship --to out/ --move ../in.fx" \
		'out/in.fx: No space left on device'
	[[ -f ../in.fx ]]
	tree_is ''
}

@test "a file that appears under the name during the run is replaced" {
	succeeds "{ seq 0 300000; echo other >out.csv; } | fxwrite -o out.csv; wc -l <out.csv" '300001\n'
	tree_is 'out.csv\n'
}

# bats test_tags=plain
@test "another user's link or file in a folder that all may write is neither followed nor replaced" {
	echo old >real.csv
	other=$(mktemp /dev/shm/fx-test.XXXXXX)
	ln -s "$PWD/real.csv" "$other.link"
	((EUID != 0)) || chown -h 65534 "$other" "$other.link"
	for path in "$other" "$other.link"; do
		fails 1 "echo n | strace -qq -o /dev/null -e inject=geteuid:retval=65533 fxwrite -o $path" \
			"$path: it is another user's"
	done
	succeeds "cat $other real.csv" 'old\n'
}

# bats test_tags=plain
@test "a disk without nameless files or hard links can be written, and taken back" {
	mkdir d
	echo old | tee d/a.csv >d/b.csv
	write="-P d -P d/a.csv fxwrite -o 'd/{k}.csv'"
	succeeds "printf 'k\na\nb\n' | $(failing openat:EOPNOTSUPP /^link:EPERM) $write 2>/dev/null" ''
	succeeds 'cat d/*' 'k\na\nk\nb\n'
	ln -s a.csv d/A.csv
	fails 1 "printf 'k\tv\na\t1\nA\t2\n' | $(failing openat:EOPNOTSUPP /^link:EPERM) $write" 'one file'
	file_is d/a.csv 'k\na\n'
	tree_is 'd\nd/A.csv\nd/a.csv\nd/b.csv\n'
}

# bats test_tags=plain
@test "many files that replace others are synced at once, and new files not at all" {
	write="seq 0 100 | $(failing fsync,fdatasync,syncfs:EIO) fxwrite -o '{0}.csv'"
	succeeds "$write" ''
	fails 1 "$write" '1.csv: Input/output error'
	succeeds "${write/,syncfs/}; ls -A | wc -l" '100\n'
}
