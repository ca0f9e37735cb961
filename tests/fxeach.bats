# fxeach: a script for each record, and taking and moving local files.

load common

# drop NAME...: files in the folder "in", each holding its name.
drop() {
	local name
	mkdir -p in
	for name; do
		printf '%s\n' "$name" >"in/$name"
	done
}

files_are() {
	diff -u <(printf '%s\n' "$@") <(find in 'done' failed -type f 2>/dev/null | LC_ALL=C sort)
}

# runs STATUS COMMAND OUTPUT MESSAGES
runs() {
	try "$2"
	status_is "$1" && stdout_is "$3" && stderr_is "$4"
}

await() {
	timeout 120 bash -c "until $1; do sleep 0.05; done"
}

teardown() {
	[[ -z ${other_disk-} ]] || rm -rf "$other_disk"
	[[ -z ${watcher-} ]] || kill "$watcher" 2>/dev/null || true
}

@test "each field is in the environment, with NULL empty, and there is no standard input" {
	printf 'Order ID\tprix €\n1\ta\\tb\n2\t\\N\n' >in.fx
	runs 0 "fxeach 'set -u; cat; echo \"\$fx_Order_ID [\$fx_prix__]\"' <in.fx" \
		'1 [a\tb]\n2 []\n' 'fxeach: 2 done, 0 failed\n'
}

@test "a field outranks an inherited variable, and is not left for the next record" {
	runs 0 "printf 'n\n1\n\n' | fx_n=0 fxeach 'echo \$fx_n; env | grep ^fx_n='" \
		'1\nfx_n=1\n\nfx_n=\n' 'fxeach: 2 done, 0 failed\n'
}

@test "a file is unlocked when its job ends, though the run goes on" {
	drop a b
	runs 0 "fxls in | fxeach --settle 0 --failed failed 'flock -n in/a echo \$fx_name || true'" \
		'b\n' 'fxeach: 2 done, 0 failed\n'
}

@test "a script stops at its first failure, in a pipeline too, and the others still run" {
	runs 1 "printf 'n\n1\n2\n3\n' | fxeach 'test \$fx_n != 2 | cat; echo \$fx_n'" '1\n3\n' \
		'fxeach: record 2: the script failed with status 1\nfxeach: 2 done, 1 failed\n'
}

@test "--halt starts no more, and ends even though its input has not" {
	runs 1 "printf 'n\n1\n2\n3\n' | fxeach --halt 'echo \$fx_n; test \$fx_n != 2'" '1\n2\n' \
		'fxeach: record 2: the script failed with status 1\nfxeach: 1 done, 1 failed\n'
	drop a
	fails 1 'timeout 20 fxls --watch --settle 0 in | fxeach --halt false' '0 done, 1 failed'
}

@test "with no records nothing happens" {
	mkdir in
	succeeds "fxls in | fxeach --done done 'echo ran'" ''
	runs 0 "echo | fxeach --done done 'echo ran'" '' 'fxeach: no input, so nothing was run\n'
	[[ ! -e 'done' ]]
}

@test "-j runs that many at once, and no more" {
	mkdir running
	try "seq 0 9 | fxeach -j 3 'touch running/\$fx_0; ls running | wc -l; touch began\$fx_0
		until [[ -e began1 && -e began2 && -e began3 ]]; do sleep 0.01; done
		rm running/\$fx_0' | sort -n | tail -n 1"
	stdout_is '3\n'
}

@test "a script has the usual signals" {
	runs 0 "printf 'n\n1\n' | env --default-signal fxeach 'yes | true || echo \$?; trap'" '141\n' \
		'fxeach: 1 done, 0 failed\n'
}

@test "a value that the environment cannot hold fails its record alone" {
	{ printf 'v\na\\x00b\n%03000000d\nfine\n' 0; } >in.fx
	fails 1 "fxeach 'echo \$fx_v' <in.fx" 'record 1: v holds a NUL' 'record 2: it is too long' '1 done, 2 failed'
	stdout_is 'fine\n'
}

@test "what cannot work is refused before anything runs" {
	fails 2 "printf 'a b\ta_b\n' | fxeach true" 'would both be $fx_a_b'
	fails 1 "printf 'n\n1\n' | fxeach --done d 'echo ran'" 'no column "path"'
	stdout_is ''
	fails 2 'echo n | fxeach echo hello' 'one SCRIPT'
	fails 2 'echo n | fxeach --settle 1 true' '--settle goes with'
}

@test "files are moved by their outcome, and a name that is taken is numbered" {
	for _ in 1 2; do
		drop bad.csv good.csv.gz
		fails 1 "fxls in | fxeach --settle 0 --done done --failed failed/a 'grep -q good \"\$fx_path\"'" \
			'in/bad.csv: the script failed with status 1'
	done
	files_are done/good.csv.gz done/good_2.csv.gz failed/a/bad.csv failed/a/bad_2.csv
}

@test "without --failed, a file that fails stays" {
	drop a
	fails 1 'fxls in | fxeach --settle 0 --done done false'
	files_are in/a
}

@test "odd names are data" {
	names=('a b' "it's" '"q"' '$(touch pwned)' '`touch pwned`' -rf $'line\nbreak' $'t\tb' 'é\*')
	drop "${names[@]}"
	mkdir copies
	runs 0 "cd in && fxls | fxeach --settle 0 --done ../done 'cp \"\$fx_path\" \"../copies/\$fx_name\"'" \
		'' 'fxeach: 9 done, 0 failed\n'
	for name in "${names[@]}"; do
		cmp "done/$name" <(printf '%s\n' "$name")
	done
	diff -r 'done' copies
	[[ -z $(ls -A in) ]]
}

@test "a file that is still being written is waited for" {
	drop slow
	{ for _ in 1 2 3; do sleep 0.1 && echo more; done 3>&- & } >>in/slow
	runs 0 "fxls in | fxeach --settle 0.05 --done done 'wc -l <\"\$fx_path\"'" '4\n' 'fxeach: 1 done, 0 failed\n'
}

@test "a file that changes during its job is not moved" {
	drop a
	fails 1 "fxls in | fxeach --settle 0 --done done 'echo late >>in/a'" 'in/a: it has changed'
	files_are in/a
}

@test "a script may take the file itself" {
	drop a
	try "fxls in | fxeach --settle 0 --failed failed 'fxship --move --to done/ \"\$fx_path\"'"
	status_is 0
	files_are done/a
}

@test "a file is not moved into the folder that it is in" {
	drop a
	fails 1 "fxls in | fxeach --settle 0 --done in/. 'echo ran'" 'in/a: it is in in/. already'
	stdout_is ''
	fails 1 'fxls in | fxeach --settle 0 --failed in/. false' 'in/a: it is in in/. already'
	files_are in/a
}

@test "a file is moved to another disk whole, with its mode and time" {
	other_disk=$(mktemp -d /dev/shm/fx-test.XXXXXX)
	drop a
	seq 100000 | tee copy >in/a
	chmod 640 in/a && touch -d @1000000000 in/a
	echo earlier >"$other_disk/a"
	runs 0 "fxls in | fxeach --settle 0 --done $other_disk true" '' 'fxeach: 1 done, 0 failed\n'
	cmp copy "$other_disk/a_2"
	succeeds "ls -A in $other_disk | grep -v :; stat -c '%a %Y' $other_disk/a_2" 'a\na_2\n\n640 1000000000\n'
}

# bats test_tags=plain
@test "a file is kept if its copy on another disk cannot be synced" {
	other_disk=$(mktemp -d /dev/shm/fx-test.XXXXXX)
	drop a
	for nth in 1 2 3; do
		fails 1 "fxls in | strace -fqq -o /dev/null -e inject=fsync:error=EIO:when=$nth \
			fxeach --settle 0 --done $other_disk true" 'Input/output error'
		files_are in/a
		[[ -z $(find "$other_disk" -name '.*') ]]
	done
}

# bats test_tags=plain
@test "nothing is overwritten on a disk whose rename cannot refuse to" {
	mkdir 'done' && echo earlier >done/a
	drop a
	fxls in | strace -fqq -o /dev/null -e inject=renameat2:error=EINVAL:when=1..2 \
		fxeach --settle 0 --done 'done' true
	succeeds 'cat done/a done/a_2' 'earlier\na\n'
}

@test "overlapping runs take each file once" {
	drop {100..199}
	fxls in >list.fx
	for run in 1 2 3; do
		fxeach -j 2 --settle 0 --done 'done' 'echo $fx_name >>ran' <list.fx 2>"counts$run" 3>&- &
		runs[run]=$!
	done
	for run in 1 2 3; do wait "${runs[run]}"; done
	sort ran | cmp - <(seq 100 199)
	files_are done/{100..199}
	grep -q skipped counts?
}

@test "when the input fails, the job in hand is finished and fxeach fails" {
	drop a
	fails 1 "{ fxls in; printf '\\\\!'; } | fxeach --settle 0 --done done 'sleep 0.2'" '1 done, 0 failed'
	files_are done/a
}

@test "a file whose job is interrupted stays for the next run" {
	drop a
	fails 1 "fxls in | fxeach --settle 0 --done done --failed failed 'kill \$\$'" 'killed: Terminated'
	fails 1 "fxls in | fxeach --settle 0 --done done --failed failed 'kill -KILL \$PPID'"
	files_are in/a
	await 'flock -n in/a true'
	fxls in | fxeach --settle 0 --done 'done' true
	files_are done/a
}

@test "a failure reaches the fx command that fxeach feeds" {
	fails 1 "printf 'n\n1\n2\n' | fxeach 'test \$fx_n = 1; echo v; echo 1' | fxwrite -o out.csv"
	[[ ! -e out.csv ]]
}

@test "1,000 files dropped in bursts, in every way and during a slow job, each run once, whole" {
	mkdir in made
	yes $'start\nend' | head -n 2000 | awk '{ print >(f = "made/" int((NR + 1) / 2)) } !(NR % 2) { close(f) }'
	mv made/{1,2} in
	mkfifo list
	fxls --watch -r in >list 3>&- &
	watcher=$!
	fxeach -j 4 --done 'done' 'until [[ -e dropped ]]; do sleep 0.05; done
		mapfile lines <"$fx_path"; echo "$fx_name ${#lines[@]}" >>ran' <list 2>counts 3>&- &
	runner=$!

	mv made/{3..250} in
	ln made/{251..500} in
	mkdir -p in/new/deeper && cp made/{501..750} in/new/deeper
	mkdir made/whole && mv made/{751..900} made/whole && mv made/whole in
	bash -c 'for line in start end; do for n in {901..1000}; do echo $line >>in/$n; done; done'
	touch dropped

	await '[[ -z $(find in -type f -print -quit) ]]'
	kill "$watcher"
	wait "$runner" || true
	sort -n ran | cmp - <(seq -f '%g 2' 1000)
	grep -qx 'fxeach: 1000 done, 0 failed' counts
}
