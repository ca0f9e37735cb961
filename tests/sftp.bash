# A real sshd for tests, and ways to make it, or the network to it, misbehave.
# shellcheck shell=bash

start_sshd() {
	local settings
	settings=$("$FX_ROOT/scripts/servers/sshd" start -oLogLevel=DEBUG1 "$@")
	eval "$settings"
	export SERVER=$FX_SSHD_ROOT
}

stop_sshd() {
	[[ -z ${FX_SSHD-} ]] || "$FX_ROOT/scripts/servers/sshd" stop
}

# Gives the test a config of its own, in which these lines come first.
configure() {
	local config=$BATS_TEST_TMPDIR/.config
	printf '%s\n' "$@" "$(<"$FX_SSH_CONFIG")" >"$config"
	export FX_SSH_CONFIG=$config
}

# The client of the latest login, as the server saw it: libssh2 or OpenSSH.
channel_is() {
	local used
	used=$(awk '/remote software version/ { client = /libssh2/ ? "libssh2" : "OpenSSH" }
		/^Accepted/ { accepted = client } END { print accepted }' "$FX_SSHD/log")
	[[ $used == "$1" ]] || { echo "the channel was '$used', not $1" && return 1; }
}

# What libssh2 can do only from version 1.11.
channel_is_libssh2_if_new() {
	if pkg-config --atleast-version=1.11 libssh2; then channel_is libssh2; else channel_is OpenSSH; fi
}

# A setting that only OpenSSH can honour.
use_openssh() {
	configure 'BindAddress 127.0.0.1'
}

# Sends the alias `partner` through a relay with these options. Its news is on descriptor $RELAY_NEWS.
start_relay() {
	local port
	exec {RELAY_NEWS}< <(exec "$FX_BUILD/tests/tools/relay" "$@" "$FX_SSHD_PORT" 3>&-)
	RELAY=$!
	read -r -u "$RELAY_NEWS" port
	configure "Port $port" "HostKeyAlias [127.0.0.1]:$FX_SSHD_PORT"
}

stop_relay() {
	[[ -z ${RELAY-} ]] || kill "$RELAY"
	RELAY=
}

# Options for sftp-server, such as -P rename to forbid that request.
server_options() {
	echo "set -- $*" >"$FX_SSHD/sftp.sh"
}

# rewrite requests|replies PERL: runs PERL on each SFTP packet, which is $_ without its length.
rewrite() {
	local filter="perl $FX_SSHD/rewrite.pl" server="INNER=1 sh $FX_SSHD/subsystem"
	cat >"$FX_SSHD/rewrite.pl" <<-EOF
		\$| = 1;
		while (read STDIN, my \$length, 4) {
			read STDIN, \$_, unpack 'N', \$length;
			$2;
			print pack 'N/a*', \$_ if length;
		}
	EOF
	if [[ $1 == requests ]]; then set -- "$filter | $server"; else set -- "$server | $filter"; fi
	echo "[ \"\$INNER\" ] || { $1; exit; }" >"$FX_SSHD/sftp.sh"
}

# The files under a folder, hidden ones too, are exactly these.
holds() {
	diff -u --label expected --label "$1" <((($# < 2)) || printf '%s\n' "${@:2}" | LC_ALL=C sort) \
		<(find "$1" ! -type d -printf '%P\n' | LC_ALL=C sort)
}

# Waits for a command to succeed.
eventually() {
	for _ in {1..3000}; do
		"$@" && return
		sleep 0.01
	done
	echo "never came true: $*" && return 1
}

# shellcheck disable=SC2016,SC2034
ODD_NAMES=('two words' "it's \"so\"" '$(touch pwned)' '-rf' $'line\nbreak' $'a\ttab' 'Zoë 東京'
	'100%41' '{path}' 'back\slash' '*' '#?')
