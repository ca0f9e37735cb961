# fxls and fxeach on a folder of an SFTP server.

load common

setup_file() {
	eval "$("$FX_ROOT/scripts/servers/sshd" start 3>&-)"
}

teardown_file() {
	"$FX_ROOT/scripts/servers/sshd" stop
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	box=$FX_SSHD_ROOT/home/$BATS_TEST_NUMBER
	url=sftp://partner/~/$BATS_TEST_NUMBER
	mkdir -m 777 "$box"
	umask 0
}

@test "fxls describes a server's files as it does local ones" {
	mkdir "$box/sub" "$box/.git"
	touch "$box"/{.hidden,b.csv.part,sub/c.CSV,.git/d.csv}
	printf abc >"$box/50% é.csv"
	touch -d @1700000001 "$box/50% é.csv"
	succeeds "fxls $url | tail -n +2" \
		"$url/50%25 é.csv\t$url\t50% é.csv\t50% é\tcsv\t3\t2023-11-14 22:13:21\n"
	succeeds "fxls -r $url/ -n '*.csv' | cut -f3" 'name\n50% é.csv\nc.CSV\n'
	succeeds "fxls --dirs $url | cut -f1" "path\n$url/sub\n"
	succeeds "fxls $url/.hidden | cut -f3" 'name\n.hidden\n'
	fails 1 "fxls $url/missing" "$url/missing"
}

@test "polling lists each file once it has settled" {
	echo 1 >"$box/first"
	succeeds "timeout 20 fxls --poll 0.05 --settle 0.1 $url | {
		read -r; read -r first; echo 123 >$box/second; read -r second
		printf '%s\n' \"\$first\" \"\$second\" | cut -f3,6; }" 'first\t2\nsecond\t4\n'
}

@test "fxeach puts files away on the server, by their outcome and whatever their names" {
	mkdir "$box/done"
	echo good | tee "$box/done/a.csv" "$box/a.csv" >"$box/"$'$(x) "\n.csv'
	echo bad >"$box/b.csv"
	fails 1 "fxls $url | fxeach -j 2 --settle 0.05 --done $url/done --failed $url/failed '
		fxship --to in/ \"\$fx_path\" >/dev/null; grep -q good \"in/\$fx_name\"'" '2 done, 1 failed'
	succeeds "cd $box && find . -type f -print0 | LC_ALL=C sort -z" \
		'./done/$(x) "\n.csv\x00./done/a.csv\x00./done/a_2.csv\x00./failed/b.csv\x00'
}

@test "a script may take a server's file itself" {
	echo 1 >"$box/a"
	fxls "$url" | fxeach --settle 0 --failed "$url/failed" 'fxship --move --to in/ "$fx_path"'
	file_is in/a '1\n'
	[[ -z $(ls "$box") ]]
}

@test "overlapping runs take each of a server's files once" {
	touch "$box"/{1..6}
	fxls "$url" >list.fx
	each="fxeach --settle 0 --done $url/done 'echo \$fx_name >>ran' <list.fx"
	try "$each & $each; wait"
	sort ran | cmp - <(seq 6)
}

@test "a file on a server that changes during its job stays" {
	touch "$box/a"
	fails 1 "fxls $url | fxeach --settle 0 --done $url/done 'echo late >>$box/a'" changed
	[[ -f $box/a ]]
}

@test "a folder that is not where the files are is refused before any script runs" {
	touch "$box"/{a,b} local
	fails 1 "fxls $url | fxeach --done done 'echo ran'" --done '0 done, 1 failed'
	stdout_is ''
	fails 1 "fxls local | fxeach --done $url/done 'echo ran'" 'local is local'
	stdout_is ''
}

@test "a file on a server is not renamed within the folder that it is in, nor run again there" {
	touch "$box/a"
	fails 1 "fxls $url | fxeach --settle 0 --done $url/. 'echo ran'" "$url/a: it is in $url/. already"
	stdout_is ''
	fails 1 "fxship --to in/ --done $url/ $url/a" "$url/a: it is in $url/ already"
	succeeds "ls $box" 'a\n'
}

@test "fxeach logs in once for all of a server's files" {
	touch "$box"/{1..5}
	fxls "$url" >list.fx
	before=$(grep -c ^Accepted "$FX_SSHD/log")
	fxeach --settle 0 --done "$url/done" true <list.fx
	succeeds "ls $box/done; grep -c ^Accepted $FX_SSHD/log" "1\n2\n3\n4\n5\n$((before + 1))\n"
}
