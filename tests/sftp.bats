# Files to and from a real server, over good and bad connections. sftp_login.bats has getting in.
load common
load sftp

HEADER='path\tdestination\tsize\n'
IN=sftp://partner/incoming

setup_file() {
	start_sshd
	head -c 3000000 /dev/urandom >"$BATS_FILE_TMPDIR/big"
}

teardown_file() {
	stop_sshd
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	"$FX_ROOT/scripts/servers/sshd" reset
	cp "$BATS_FILE_TMPDIR/big" .
	echo one >day.csv
	: >empty
}

teardown() {
	stop_relay
	[[ -z ${own_server-} ]] || stop_sshd
}

@test "files of any size go up and come down the same, across key changes, on both channels" {
	start_sshd -oRekeyLimit=1M
	own_server=yes
	for channel in libssh2 OpenSSH; do
		succeeds "fxship --to $IN/$channel/new/ big empty" \
			"${HEADER}big\t$IN/$channel/new/big\t3000000\nempty\t$IN/$channel/new/empty\t0\n"
		succeeds "fxls $IN/$channel/new | fxship --to $channel/ >/dev/null" ''
		cmp big $channel/big
		cmp empty $channel/empty
		channel_is $channel
		use_openssh
	done
}

@test "/~/ is the home folder, and any other path is absolute" {
	succeeds 'fxship --to sftp://partner/~/ day.csv' "${HEADER}day.csv\tsftp://partner/~/day.csv\t4\n"
	succeeds "printf 'path\tto\nday.csv\t~\n' | fxship --to 'sftp://partner/{to}/'" \
		"${HEADER}day.csv\tsftp://partner/%7E/day.csv\t4\n"
	holds "$SERVER" home/day.csv \~/day.csv
}

@test "a template makes its folders, and a value cannot leave them" {
	printf 'path\tto\nday.csv\t../x\nempty\t..\nbig\tc\n' >list
	succeeds "fxship --to '$IN/{to}/in/' <list | cut -f2" \
		"destination\n$IN/..%252Fx/in/day.csv\n$IN/%252E%252E/in/empty\n$IN/c/in/big\n"
	holds "$SERVER/incoming" ..%2Fx/in/day.csv %2E%2E/in/empty c/in/big
}

@test "a second upload replaces the first and leaves nothing else, with or without posix-rename" {
	for options in '' '-P posix-rename'; do
		server_options "$options"
		fxship --to $IN/ day.csv
		echo "again $options" >day.csv
		succeeds "fxship --to $IN/ day.csv >/dev/null" ''
		holds "$SERVER/incoming" day.csv
		cmp day.csv "$SERVER/incoming/day.csv"
	done
}

@test "without posix-rename, the old file comes back if the new one cannot take its name" {
	echo old >"$SERVER/incoming/day.csv"
	rewrite requests 's/posix-rename/other-rename/; s/\.part(?=\0)/.gone/ if /^\x12.*day\.csv$/s'
	fails 1 "fxship --move --to $IN/ day.csv" 'cannot rename'
	holds "$SERVER/incoming" day.csv
	file_is "$SERVER/incoming/day.csv" 'old\n'
}

@test "without posix-rename, a cut at any step of replacing is mended, and leaves nothing behind" {
	for step in 1 2 3 4; do
		echo old >"$SERVER/incoming/day.csv"
		rewrite requests "s/posix-rename/other-rename/;
			exit if (/\.part\.old/ || \$n) && ++\$n == $step && mkdir '$PWD/cut$step'"
		try "fxship --to $IN/ day.csv"
		status_is 0
		stderr_has 'retry 1 of 3'
		holds "$SERVER/incoming" day.csv
		file_is "$SERVER/incoming/day.csv" 'one\n'
	done
}

@test "replacing keeps the mode and follows a link; a new file has its source's mode" {
	touch "$SERVER/home/real" && chmod 666 "$SERVER/home/real" && chmod 600 empty
	ln -s ../home/real "$SERVER/incoming/day.csv"
	fxship --to $IN/ day.csv empty
	[[ -L $SERVER/incoming/day.csv ]]
	file_is "$SERVER/home/real" 'one\n'
	succeeds "stat -c %a $SERVER/home/real $SERVER/incoming/empty" '666\n600\n'
}

@test "a server that forbids renaming names --in-place, which works" {
	server_options -P rename,posix-rename
	fails 1 "fxship --move --to $IN/ day.csv" 'Permission denied' --in-place
	holds "$SERVER/incoming"
	succeeds "fxship --in-place --move --to $IN/ day.csv empty >/dev/null" ''
	holds "$SERVER/incoming" day.csv empty
}

@test "a drop box that allows no looking takes uploads" {
	server_options -P stat,lstat,fstat,opendir,remove,mkdir,fsetstat,realpath
	succeeds "fxship --to $IN/ day.csv >/dev/null" ''
	holds "$SERVER/incoming" day.csv
}

@test "a read-only folder fails, and the source is kept" {
	echo old >"$SERVER/incoming/day.csv" && chmod -R a-w "$SERVER/incoming"
	for how in '' --in-place; do
		fails 1 "fxship $how --move --to $IN/ day.csv" "$IN/day.csv: cannot create it: Permission denied"
	done
	fails 1 "fxship --move --to $IN/a/b/ day.csv" "$IN/a: cannot make the folder: Permission denied"
	file_is day.csv 'one\n'
	file_is "$SERVER/incoming/day.csv" 'old\n'
}

@test "a full disk fails, delivers none of the files, and leaves no draft" {
	echo "trap '' XFSZ; ulimit -f 1000" >"$FX_SSHD/sftp.sh"
	echo old >"$SERVER/incoming/big"
	fails 1 "fxship --move --to $IN/ day.csv big empty" "$IN/big: cannot write it" 'disk full'
	holds "$SERVER/incoming" big
	file_is "$SERVER/incoming/big" 'old\n'
	[[ -e big && -e day.csv ]]
}

@test "a failed close or sync is a failed upload" {
	for request in close fsync; do
		rewrite requests "s/\0\0\0\x04\0\0\0\0\$/\0\0\0\x04\0\0\x01\0/ if '$request' eq 'close' ? /^\x04/ : /fsync/"
		fails 1 "fxship --move --to $IN/ day.csv" 'cannot write it'
		holds "$SERVER/incoming"
	done
}

@test "a cut connection leaves the old file and the source; a second run succeeds and tidies up" {
	echo old >"$SERVER/incoming/big"
	start_relay --cut 1M --times 1
	fails 1 "fxship --retries 0 --move --to $IN/ day.csv big" 'the connection was lost'
	file_is "$SERVER/incoming/big" 'old\n'
	[[ ! -e $SERVER/incoming/day.csv ]]
	succeeds "fxship --move --to $IN/ day.csv big >/dev/null" ''
	cmp "$BATS_FILE_TMPDIR/big" "$SERVER/incoming/big"
}

@test "killing fxship leaves no final name and keeps the source, either way; a second run succeeds" {
	for direction in "--to $IN/ big" "--to down/ $IN/big"; do
		start_relay --stall 1M --times 1
		# shellcheck disable=SC2086
		fxship --move $direction >/dev/null 3>&- &
		read -r -u "$RELAY_NEWS"
		kill -KILL $!
		wait $! || (($? == 137))
		[[ ! -e down/big ]]
		[[ ! -e big || ! -e $SERVER/incoming/big ]]
		succeeds "fxship --move $direction >/dev/null" ''
		stop_relay
	done
	cmp "$BATS_FILE_TMPDIR/big" down/big
}

@test "a passing fault is retried, and said so, in both directions and on both channels" {
	for channel in libssh2 OpenSSH; do
		start_relay --cut 1M --times 1
		try "fxship --gzip --to $IN/ day.csv big empty"
		status_is 0
		stderr_has 'retry 1 of 3'
		holds "$SERVER/incoming" day.csv.gz big.gz empty.gz
		stop_relay && start_relay --cut 1M --times 1
		try "fxship --to $channel/ $IN/{day.csv,big,empty}.gz"
		status_is 0
		stderr_has 'retry 1 of 3'
		channel_is $channel
		gzip -dc $channel/big.gz | cmp - big
		stop_relay && use_openssh
	done
}

@test "retries end at the stated number" {
	start_relay --cut 1
	fails 1 "FX_SSH_RETRIES=1 fxship --to $IN/ day.csv" 'retry 1 of 1'
	stop_relay
	[[ $(grep -c cut <&"$RELAY_NEWS") == 2 ]]
	fails 1 "fxship --retries 0 --to $IN/ day.csv" 'Connection refused'
}

@test "a stalled connection times out, in the handshake or later, on both channels" {
	local runs=()
	for channel in '' 'BindAddress 127.0.0.1'; do
		for stall in 100 1M; do
			(
				mkdir "$channel$stall" && BATS_TEST_TMPDIR=$PWD/$channel$stall
				configure "$channel" && start_relay --stall $stall
				trap stop_relay EXIT
				fails 1 "fxship --timeout 1 --retries 0 --to $IN/ big" 'timed out'
			) 3>&- &
			runs+=($!)
		done
	done
	for run in "${runs[@]}"; do wait "$run"; done
	[[ ! -e $SERVER/incoming/big ]]
}

@test "a server that keeps its connection alive, but whose SFTP is silent or closed, does not hang a run" {
	own_server=1
	start_sshd -oClientAliveInterval=1 -oClientAliveCountMax=1000
	echo 'cat >/dev/null; exit' >"$FX_SSHD/sftp.sh"
	fails 1 "timeout 60 fxship --timeout 3 --retries 0 --to $IN/ day.csv" 'timed out'
	channel_is libssh2
	echo "head -c 9 >/dev/null; exec <&- >&- 2>&-; while [ -d '$FX_SSHD' ]; do sleep 0.1; done; exit" >"$FX_SSHD/sftp.sh"
	use_openssh
	fails 1 "timeout 60 fxship --timeout 1 --retries 0 --to $IN/ day.csv" "$IN/day.csv: "
}

@test "a rename whose reply was lost is not sent twice" {
	rewrite replies "if (-e '$SERVER/incoming/day.csv' && mkdir '$PWD/cut') { kill 'KILL', getppid; exit }"
	try "fxship --move --to $IN/ day.csv"
	status_is 0
	stderr_has 'retry 1 of 3'
	holds "$SERVER/incoming" day.csv
}

@test "--done and --move put sources away on the server, numbering a clash" {
	mkdir "$SERVER"/incoming/{x,y}
	echo x >"$SERVER/incoming/x/a.csv" && echo y >"$SERVER/incoming/y/a.csv"
	succeeds "fxls -r $IN | fxmap 'n = row()' | fxship --to 'in/{n}' --done sftp://partner/~/done/old >/dev/null" ''
	mkdir -p "$SERVER"/home/done/old/a_{3..70}.csv
	echo z | tee "$SERVER"/incoming/{a,b}.csv
	succeeds "fxship --to in/ --done sftp://partner/~/done/old/ $IN/a.csv >/dev/null" ''
	succeeds "fxship --to in/ --move $IN/b.csv >/dev/null" ''
	holds "$SERVER" home/done/old/{a,a_2,a_71}.csv
	succeeds "cat $SERVER/home/done/old/{a,a_2,a_71}.csv" 'x\ny\nz\n'
	fails 2 "fxship --to in/ --done done $IN/a.csv" 'a folder on the same server'
}

@test "a source that cannot be put away is delivered, reported, and a failure" {
	echo x >"$SERVER/incoming/a" && server_options -R
	fails 1 "fxship --move --to in/ $IN/a" "$IN/a: cannot remove it: Permission denied"
	stdout_is "${HEADER}$IN/a\tin/a\t2\n\\\\!"
}

@test "a mailbox that hides a file once it is opened has not failed" {
	echo x >"$SERVER/incoming/a"
	rewrite replies "unlink '$SERVER/incoming/a' if /^\x66/"
	succeeds "fxship --done $IN/done/ --to in/ $IN/a" "${HEADER}$IN/a\tin/a\t2\n"
}

@test "a remote source that changes is not delivered, or if it changes later, not removed" {
	echo x >"$SERVER/incoming/a"
	rewrite requests "system 'echo more >>$SERVER/incoming/a' if /^\x03/"
	fails 1 "fxship --move --to in/ $IN/a" 'changed while it was being read'
	[[ ! -e in/a ]]
	rewrite requests "system 'echo more >>$SERVER/incoming/a' if /^\x04/"
	fails 1 "fxship --move --to in/ $IN/a" 'changed since it was read'
	holds "$SERVER/incoming" a
}

@test "a file goes from one folder of a server to another, but not onto itself" {
	cp big "$SERVER/home"
	fails 1 'fxship --move --to sftp://partner/home/ sftp://partner/~/big' 'its own destination'
	succeeds "fxship --move --to $IN/ sftp://partner/~/big >/dev/null" ''
	holds "$SERVER" incoming/big
	cmp big "$SERVER/incoming/big"
}

@test "overlapping runs take a remote file once" {
	echo x >"$SERVER/incoming/a"
	mkfifo slow
	fxship --move --to slow $IN/a >/dev/null 3>&- &
	eventually grep -q "POSIX.* $! " /proc/locks
	try "fxship --move --to in/ $IN/a"
	file_is slow 'x\n'
	wait $!
	status_is 0
	stdout_is "$HEADER"
	stderr_has 'another run has it'
}

@test "a script may take the remote file that fxeach has locked for it" {
	echo x >"$SERVER/incoming/a"
	try "fxls $IN | fxeach --settle 0 --failed $IN/failed 'fxship --move --to in/ \"\$fx_path\"'"
	status_is 0
	holds in a
	holds "$SERVER"
}

@test "odd names go up, are listed, come down and are put away as data" {
	mkdir in
	for name in "${ODD_NAMES[@]}"; do echo "$name" >"in/$name"; done
	succeeds "fxls in | fxship --to $IN/ >/dev/null" ''
	diff -r in "$SERVER/incoming"
	succeeds "fxls $IN | fxship --to out/ --done sftp://partner/~/ >/dev/null" ''
	diff -r in out
	diff -r in "$SERVER/home"
}

@test "a name that is not UTF-8 is kept on a server, and spelled out locally" {
	echo x >"$SERVER/incoming/"$'caf\xE9'
	succeeds "fxls $IN | fxship --to sftp://partner/~/ | fxship --to in/" "${HEADER}$IN/caf%E9\tin/caf%E9\t2\n"
	[[ -e $SERVER/home/$'caf\xE9' ]]
}

@test "a name sent by a server cannot lead outside the download folder" {
	echo x | tee "$SERVER/incoming/XXXevil" "$SERVER/evil"
	rewrite replies 's|XXXevil|../evil|g'
	fails 1 "fxls $IN | fxship --to in/deep/" '"../evil", which is not the name of a file'
	[[ ! -e in ]]
	succeeds "fxship --to in/deep/ $IN/..%2Fevil >/dev/null" ''
	holds in deep/evil
}

@test "names that are one file on a server that ignores case are refused" {
	echo 1 >Leeds && echo 2 >LEEDS
	succeeds "fxship --to sftp://partner/~/ Leeds LEEDS >/dev/null" ''
	rewrite requests 's|(/incoming/[\w.-]+)|\L$1|g'
	fails 1 "fxship --move --to $IN/ Leeds LEEDS" Leeds LEEDS 'one file on this server'
	holds "$SERVER/incoming"
}

@test "short reads are asked for again" {
	cp big "$SERVER/incoming"
	rewrite requests 's/\0\0\x80\0\z/\0\0\x30\x39/ if /^\x05/'
	succeeds "fxship --to in/ $IN/big >/dev/null" ''
	cmp big in/big
}

@test "replies may come in any order" {
	cp big "$SERVER/incoming"
	rewrite replies 'if (/^\x67/ && length > 32768 && !$held) { ($held, $_) = ($_, "") }
		elsif ($held) { print pack "N/a*", $_; ($_, $held) = ($held, "") }'
	succeeds "fxship --to in/ $IN/big >/dev/null" ''
	cmp big in/big
}

@test "many files pass through a server that has few handles, and long listings are whole" {
	mkdir -p in/{1..30} && for i in {1..330}; do echo "$i" >"in/$((i > 30 ? 1 : i))/$i"; done
	echo 'ulimit -n 12' >"$FX_SSHD/sftp.sh"
	succeeds "fxls -r in | fxmap 'd = word(dir, -1, \"/\")' | fxship --to '$IN/{d}/' >/dev/null" ''
	diff -r in "$SERVER/incoming"
	succeeds "fxls -r $IN | fxmap 'd = word(dir, -1, \"/\")' | fxship --to 'out/{d}/' >/dev/null" ''
	diff -r in out
}

@test "a malformed reply, or a login script that prints, is an error" {
	echo x >"$SERVER/incoming/a"
	rewrite replies 'chop if /^\x67/'
	fails 1 "fxship --retries 0 --to in/ $IN/a" 'malformed reply'
	echo 'echo Welcome' >"$FX_SSHD/sftp.sh"
	fails 1 "fxship --retries 0 --to in/ $IN/a" 'login scripts must print nothing'
	[[ ! -e in ]]
}

@test "missing sources, folders and bad URLs are refused" {
	fails 1 "fxship --to in/ $IN/nothing" "$IN/nothing: No such file"
	fails 1 "fxship --to in/ $IN" 'it is a folder'
	fails 1 "fxship --to $IN day.csv" 'end it with /'
	mkfifo "$SERVER/incoming/day.csv"
	fails 1 "fxship --to $IN/ day.csv" 'not a regular file'
	fails 1 'fxship --to sftp://partner day.csv' 'needs a path'
	fails 1 'fxship --to sftp://partner:99999/ day.csv' 'bad port'
	fails 1 'fxship --to sftp://-V/ day.csv' 'bad host'
	fails 1 "fxship --to 'sftp://\$(id)@partner/' day.csv" 'bad user'
	fails 1 "fxship --to $IN/a%00b day.csv" '%00'
}

@test "a transfer that outlasts a second shows files, bytes, rate and time left on a terminal" {
	rewrite requests 'select undef, undef, undef, 1.3 if /^\x06/ && !$slept++'
	cat big big >bigger
	script -qec "fxship --to $IN/ bigger day.csv" /dev/null </dev/null >screen
	grep -aE 'fxship:  0/2 files  [0-9.]+ MB of 6.0 MB  [0-9.]+ [kM]B/s  0:[0-9]+ left' screen
}

# bats test_tags=plain
@test "memory does not grow with the size of a file" {
	truncate -s 70M big
	command time -f %M -o up fxship --to $IN/ big
	command time -f %M -o down fxship --to /dev/null $IN/big
	(($(<up) < 64 * 1024 && $(<down) < 64 * 1024))
}
