# fxls on local folders, once and watching.

load common

header='path\tdir\tname\tstem\text\tsize\tmodified\n'

teardown() {
	[[ -z ${watcher-} ]] || kill "$watcher" 2>/dev/null || true
}

lists() {
	succeeds "fxls $1 | tail -n +2 | cut -f1" "$2"
}

# Starts fxls, whose records are then read from descriptor $seen.
watch() {
	mkdir -p in
	exec {seen}< <(exec fxls "$@" 2>errors 3>&-)
	watcher=$!
	read -r -t 20 -u "$seen" _
}

# Renames new files into the folder, since touch changes one twice: it makes it, then sets its time.
arrive() {
	touch "$@" && mv "$@" in
}

# next_is PATH [SIZE]
next_is() {
	local record path size
	read -r -t 20 -u "$seen" record
	IFS='|' read -r path _ _ _ _ size _ <<<"${record//$'\t'/|}"
	echo "listed: $path $size"
	[[ $path == "$1" && $size == "${2-$size}" ]]
}

@test "a file is described by its path, the parts of that, its size and its time in UTC" {
	mkdir in
	printf abc >in/day.1.csv
	touch -d '2024-02-29 23:59:58Z' in/day.1.csv
	succeeds 'TZ=Asia/Tokyo fxls in/' "${header}in/day.1.csv\tin\tday.1.csv\tday.1\tcsv\t3\t2024-02-29 23:59:58\n"
}

@test "an empty folder gives the header alone" {
	mkdir in
	succeeds 'fxls in' "$header"
}

@test "files are sorted by their bytes, each once; with no PATH they are those here" {
	mkdir a b
	touch a/2 a/10 a/Z b/1 top
	lists 'b a a/2' 'a/10\na/2\na/Z\nb/1\n'
	lists '' './top\n'
}

@test "globs ignore case, beyond ASCII too, and any of several will do" {
	mkdir in
	touch in/{a.TXT,b.csv,c.dat,É.dat}
	export LC_ALL=C
	lists "in -n '*.txt' -n '*.CSV'" 'in/a.TXT\nin/b.csv\n'
	lists "in -n 'é.*'" 'in/É.dat\n'
	lists "in -n '?.dat'" 'in/c.dat\nin/É.dat\n'
	lists "in/* -n 'b*'" 'in/b.csv\n'
}

@test "hidden and temporary files are left out, unless asked for" {
	mkdir -p in/.git
	touch in/{.hidden,'~$book.xlsx',a.csv,a.csv~,b.tmp,c.PART,d.filepart,.git/config}
	lists '-r in' 'in/a.csv\n'
	lists "in -n '*'" 'in/a.csv\n'
	lists "in -n '*.tmp' -n '.h*'" 'in/.hidden\nin/b.tmp\n'
	lists in/.hidden 'in/.hidden\n'
}

@test "-r enters subfolders but not links to them, and --dirs lists folders" {
	mkdir -p in/sub/deep
	touch in/a in/sub/deep/b
	mkfifo in/pipe
	ln -s .. in/sub/up
	ln -s a in/link
	ln -s nowhere in/dangling
	lists '-r in' 'in/a\nin/link\nin/sub/deep/b\n'
	lists '--dirs in' 'in/sub\n'
	lists "-r --dirs in -n 'd*'" 'in/sub/deep\n'
}

@test "a missing folder, or a name that is not UTF-8, fails the whole pipeline" {
	mkdir in
	touch in/a in/$'\xe9'
	fails 1 'fxls nowhere | fxwrite -o list.csv' 'fxls: nowhere: No such file or directory'
	fails 1 'fxls in | fxwrite -o list.csv' 'in/\xe9: the name is not UTF-8'
	[[ ! -e list.csv ]]
}

@test "options that cannot work are usage errors" {
	touch file
	fails 2 'fxls --settle 2' '--settle goes with --watch'
	fails 2 'fxls --watch --settle soon' '--settle needs seconds'
	fails 2 'fxls --poll 0' '--poll needs more than 0'
	fails 2 "fxls -n 'in/*.csv'" 'a name alone'
	fails 2 'fxls --watch file' 'only a folder can be watched'
}

@test "a watcher lists what is there, then each new or replaced file, once" {
	for how in --watch --poll=0.05; do
		rm -rf in && mkdir in && touch in/old.csv
		watch $how --settle 0.1 -n '*.csv' in
		next_is in/old.csv
		echo 1 | tee in/other.txt >new.csv && mv new.csv in
		next_is in/new.csv 2
		chmod 600 in/new.csv
		echo 123 >in/old.tmp && mv in/old.tmp in/old.csv
		next_is in/old.csv 4
		arrive z.csv
		next_is in/z.csv
		kill "$watcher"
	done
}

@test "--new-only passes over what is there" {
	mkdir in && touch in/a
	watch --watch --new-only --settle 0 in
	arrive b
	next_is in/b
}

@test "a file written in three appends is listed once, whole" {
	watch --watch in
	for _ in 1 2 3; do
		echo 1 >>in/slow && sleep 0.05
	done
	next_is in/slow 6
}

@test "a file is not listed while a writer has it open, though another has closed it" {
	watch --watch --settle 0.05 in
	{
		echo 1 && echo 2 >>in/held
		arrive later
		next_is in/later >&2
		echo 3
	} >>in/held
	next_is in/held 6
}

@test "a file that is moved away and straight back is listed again" {
	mkdir in && touch in/a
	watch --watch --settle 0.05 in
	next_is in/a
	kill -STOP "$watcher"
	mv in/a a && mv a in/a
	kill -CONT "$watcher"
	next_is in/a
}

@test "no file is missed when the queue of events overflows" {
	watch --watch --settle 0 -r -n '*.csv' in
	kill -STOP "$watcher"
	bash -c 'for i in {1..9000}; do echo >>in/noise; done'
	mkdir in/new && touch in/new/a.csv
	kill -CONT "$watcher"
	next_is in/new/a.csv
	touch in/new/b.csv
	next_is in/new/b.csv
}

@test "a watcher tells of a name that is not UTF-8, and goes on" {
	watch --watch --settle 0 in
	arrive a$'\xe9' b
	next_is in/b
	file_is errors 'fxls: in/a\\xe9: the name is not UTF-8; rename it\n'
}

@test "an idle watcher is never woken" {
	mkdir in && touch in/a
	watch --watch --settle 0 in
	next_is in/a
	timeout 60 bash -c "until grep -q poll /proc/$watcher/wchan; do sleep 0.02; done"
	before=$(grep ^voluntary "/proc/$watcher/status")
	sleep 0.3
	[[ $(grep ^voluntary "/proc/$watcher/status") == "$before" ]]
}

@test "a watcher ends with its reader, and fails if its folder goes" {
	mkdir in
	succeeds 'set -o pipefail; timeout 20 fxls --watch in | head -n 1' "$header"
	fails 1 'set -o pipefail; timeout 20 fxls --watch in | { read -r; rmdir in; cat; }' \
		'in: No such file or directory'
}
