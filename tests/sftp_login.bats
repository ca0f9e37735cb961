# Reaching a real server: keys, passwords, host keys, algorithms, and which channel carries each.
load common
load sftp

IN=sftp://partner/incoming
SHIP="fxship --retries 0 --to $IN/ day.csv >/dev/null"

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	for type in ed25519 ecdsa; do ssh-keygen -q -N '' -t $type -f $type; done
	ssh-keygen -q -N '' -t rsa -b 2048 -f rsa
	export KEYS=$BATS_FILE_TMPDIR
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	echo one >day.csv
}

teardown() {
	[[ -z ${agent-} ]] || kill "$agent"
	stop_sshd
}

# The server takes only the first of these keys, and the client is configured with the second.
use_key() {
	cp "$1.pub" "$FX_SSHD/authorized_keys"
	sed -i "s|^IdentityFile .*|IdentityFile ${2:-$1}|" "$FX_SSH_CONFIG"
}

lock_key() {
	cp "$KEYS/$1"* . && ssh-keygen -q -p -a 1 -N 'open sesame' -f "$1" >/dev/null
}

known_as() {
	echo "$1 $(cut -d' ' -f1,2 "$2")"
}

# Types an answer at a prompt of a command that is on a terminal.
answer_prompt() {
	: >screen
	{ eventually grep -qa "$2" screen && echo "$3" && eventually test -e ended; } |
		script -qefc "$1; status=\$?; touch ended; exit \$status" screen >/dev/null
}

every_operation_works() {
	succeeds "fxship --to $IN/ day.csv >/dev/null" ''
	echo two | tee day.csv >other.csv
	succeeds "fxship --move --to $IN/ day.csv other.csv >/dev/null" ''
	succeeds "fxls $IN | fxmap -c name,size" 'name\tsize\nday.csv\t4\nother.csv\t4\n'
	succeeds "fxship --done $IN/done/ --to in/ $IN/day.csv >/dev/null" ''
	succeeds "fxship --move --to in/ $IN/other.csv >/dev/null" ''
	holds "$SERVER" incoming/done/day.csv
	file_is in/day.csv 'two\n'
	[[ ! -e day.csv ]]
}

@test "upload, replace, list, download, --move and --done work with ed25519, on libssh2" {
	start_sshd && use_key "$KEYS/ed25519"
	every_operation_works
	channel_is libssh2
}

@test "they work with ECDSA, on libssh2" {
	start_sshd && use_key "$KEYS/ecdsa"
	every_operation_works
	channel_is libssh2
}

@test "they work with RSA, on OpenSSH where libssh2 cannot" {
	start_sshd && use_key "$KEYS/rsa"
	every_operation_works
	channel_is_libssh2_if_new
}

@test "an RSA key that is not needed does not take the work from libssh2" {
	start_sshd && configure "IdentityFile $KEYS/rsa"
	succeeds "$SHIP" ''
	channel_is libssh2
}

@test "keys in PEM form, and paths with tokens, are read" {
	start_sshd
	ssh-keygen -q -N '' -t ecdsa -m PEM -f partner_key
	use_key partner_key "$PWD/%r_key" && rm partner_key.pub
	succeeds "$SHIP" ''
	channel_is libssh2
}

@test "the URL's user and port outrank the config" {
	start_sshd && configure 'User nobody' 'Port 1'
	succeeds "fxship --to sftp://partner@partner:$FX_SSHD_PORT/~/ day.csv | cut -f2" \
		"destination\nsftp://partner@partner:$FX_SSHD_PORT/~/day.csv\n"
}

@test "the agent's keys are used, unless IdentitiesOnly rules them out" {
	start_sshd
	ssh-agent -D -a "$FX_SSHD/agent" >/dev/null 3>&- &
	agent=$!
	export SSH_AUTH_SOCK=$FX_SSHD/agent
	eventually ssh-add -q "$KEYS/rsa" "$KEYS/ed25519"
	sed -i /IdentityAgent/d "$FX_SSH_CONFIG"
	use_key "$KEYS/rsa" /nonexistent
	succeeds "$SHIP" ''
	channel_is_libssh2_if_new
	use_key "$KEYS/ed25519" /nonexistent
	succeeds "$SHIP" ''
	channel_is libssh2
	configure 'IdentitiesOnly yes'
	fails 1 "$SHIP" 'cannot log in as partner'
	use_key "$KEYS/ed25519" "$KEYS/ed25519.pub"
	succeeds "$SHIP" ''
	channel_is libssh2
}

@test "a passphrase comes from FX_SSH_PASSPHRASE or the terminal" {
	start_sshd && lock_key ed25519 && lock_key rsa && use_key "$PWD/rsa"
	succeeds "FX_SSH_PASSPHRASE='open sesame' $SHIP" ''
	channel_is_libssh2_if_new
	use_key "$PWD/ed25519"
	succeeds "FX_SSH_PASSPHRASE='open sesame' $SHIP" ''
	channel_is libssh2
	fails 1 "$SHIP" 'the key needs its passphrase' FX_SSH_PASSPHRASE
	fails 1 "FX_SSH_PASSPHRASE=wrong $SHIP" 'cannot log in'
	configure 'BatchMode no'
	answer_prompt "$SHIP" 'Passphrase for' 'open sesame'
	channel_is libssh2
}

@test "a password comes from FX_SSH_PASSWORD, on both channels, and is never printed" {
	start_sshd -oPasswordAuthentication=yes -oPubkeyAuthentication=no
	for channel in libssh2 OpenSSH; do
		succeeds "FX_SSH_PASSWORD=$(<"$FX_SSHD/password") $SHIP" ''
		channel_is $channel
		fails 1 "$SHIP" 'cannot log in as partner' FX_SSH_PASSWORD
		fails 1 "FX_SSH_PASSWORD=hunter2 fxship --to $IN/ day.csv" 'cannot log in'
		run ! grep -a hunter2 .stdout .stderr
		use_openssh
	done
	[[ $(grep -c '^Failed password' "$FX_SSHD/log") == 2 ]]
}

@test "a password is asked for on a terminal, and not echoed" {
	start_sshd -oPasswordAuthentication=yes -oPubkeyAuthentication=no && configure 'BatchMode no'
	for channel in libssh2 OpenSSH; do
		rm -f ended
		answer_prompt "$SHIP" 'assword.*: ' "$(<"$FX_SSHD/password")"
		channel_is $channel
		run ! grep -af "$FX_SSHD/password" screen
		use_openssh
	done
}

@test "a server may want a key and then a password" {
	start_sshd -oPasswordAuthentication=yes -oAuthenticationMethods=publickey,password
	succeeds "FX_SSH_PASSWORD=$(<"$FX_SSHD/password") $SHIP" ''
	channel_is libssh2
}

@test "a password in a URL is refused, and not repeated" {
	for url in sftp://me:hunter2@partner/ sftp://me:hunter2/x@partner/; do
		fails 1 "fxship --to $url day.csv" 'an sftp:// URL'
		run ! grep -a hunter2 .stdout .stderr
	done
}

@test "an unknown, changed or revoked host key is refused on both channels, whatever the config says" {
	start_sshd && configure 'StrictHostKeyChecking no'
	local name="[127.0.0.1]:$FX_SSHD_PORT" good
	good=$(<"$FX_SSHD/known_hosts")
	for _ in libssh2 OpenSSH; do
		: >"$FX_SSHD/known_hosts"
		fails 1 "$SHIP" "the host key of $name is unknown" ssh-keyscan
		known_as "$name" "$KEYS/ed25519.pub" >"$FX_SSHD/known_hosts"
		fails 1 "$SHIP" 'has changed' "ssh-keygen -R '$name'"
		{ echo "$good" && known_as '@revoked *' "$FX_SSHD/host_ed25519.pub"; } >"$FX_SSHD/known_hosts"
		fails 1 "$SHIP" 'is revoked'
		use_openssh
	done
	run ! grep -a userauth-request "$FX_SSHD/log"
}

@test "known_hosts may hold wildcards, hashes and bad lines, and its path spaces" {
	start_sshd && configure "UserKnownHostsFile /nonexistent \"$PWD/known hosts\""
	{ echo 'not a line' && known_as '[127.0.0.?]:*' "$FX_SSHD/host_ed25519.pub"; } >'known hosts'
	succeeds "$SHIP" ''
	channel_is libssh2
	cp "$FX_SSHD/known_hosts" 'known hosts' && ssh-keygen -q -H -f 'known hosts' &>/dev/null
	succeeds "$SHIP" ''
	channel_is libssh2
}

@test "a key known for port 22 does not vouch for another port" {
	start_sshd
	known_as 127.0.0.1 "$FX_SSHD/host_ed25519.pub" >"$FX_SSHD/known_hosts"
	fails 1 "$SHIP" 'is unknown'
}

@test "a host is asked for the type of key by which it is known" {
	FX_SSHD_HOST_KEYS='ed25519 ecdsa rsa' start_sshd
	for type in ed25519 ecdsa rsa; do
		known_as "[127.0.0.1]:$FX_SSHD_PORT" "$FX_SSHD/host_$type.pub" >"$FX_SSHD/known_hosts"
		succeeds "$SHIP" ''
		if [[ $type == rsa ]]; then channel_is_libssh2_if_new; else channel_is libssh2; fi
	done
}

@test "a server with only an RSA host key, or only encrypt-then-MAC, is reached" {
	FX_SSHD_HOST_KEYS=rsa start_sshd
	succeeds "$SHIP" ''
	channel_is_libssh2_if_new
	stop_sshd && start_sshd -oMACs=hmac-sha2-256-etm@openssh.com
	succeeds "$SHIP" ''
	channel_is_libssh2_if_new
}

@test "outdated algorithms are not offered, even if the config allows them" {
	for option in Ciphers=aes128-cbc,3des-cbc KexAlgorithms=diffie-hellman-group1-sha1,diffie-hellman-group14-sha1 \
		'MACs=hmac-md5,hmac-sha1 -oCiphers=aes128-ctr' "HostKeyAlgorithms=ssh-rsa -h$KEYS/rsa"; do
		# shellcheck disable=SC2086
		start_sshd -o$option
		option=${option%% *} && configure "${option/=/ +}"
		fails 1 "$SHIP" 'no modern algorithm'
		stop_sshd
	done
}

@test "certificates, for the user or the host, go through OpenSSH" {
	cp "$KEYS"/ed25519* . && cp "$KEYS/ecdsa" host && cp "$KEYS/ecdsa.pub" host.pub
	ssh-keygen -q -s "$KEYS/rsa" -I user -n partner ed25519.pub
	ssh-keygen -q -s "$KEYS/rsa" -I host -h -n 127.0.0.1 host.pub
	start_sshd -oTrustedUserCAKeys="$KEYS/rsa.pub" -h "$PWD/host" -c "$PWD/host-cert.pub"
	cp "$FX_SSHD/known_hosts" plain
	known_as '@cert-authority *' "$KEYS/rsa.pub" >"$FX_SSHD/known_hosts"
	succeeds "$SHIP" ''
	channel_is OpenSSH
	cp plain "$FX_SSHD/known_hosts" && use_key "$KEYS/ecdsa" "$PWD/ed25519"
	succeeds "$SHIP" ''
	channel_is OpenSSH
}

@test "ProxyJump goes through OpenSSH" {
	start_sshd
	sed -i 's/^Host partner/Host partner gate/' "$FX_SSH_CONFIG"
	configure 'Host partner' 'ProxyJump gate'
	succeeds "$SHIP" ''
	channel_is OpenSSH
	grep -q direct-tcpip "$FX_SSHD/log"
}

@test "a parent that ignores SIGCHLD does no harm" {
	start_sshd
	succeeds "env --ignore-signal=CHLD $SHIP" ''
}

@test "a config that cannot be read is an error" {
	fails 1 "FX_SSH_CONFIG=missing $SHIP" 'cannot read the SSH config' missing
}
