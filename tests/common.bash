# Loaded by every test file: the real binaries on PATH, an empty working folder for each test, and
# checks that keep standard output, standard error and the status apart.
# shellcheck shell=bash disable=SC2154

bats_require_minimum_version 1.5.0

FX_ROOT=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)
FX_BUILD=${FX_BUILD:-$FX_ROOT/build}
export FX_ROOT FX_BUILD PATH=$FX_BUILD/bin:$PATH

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# Runs a shell command, without pipefail, for the checks below.
try() {
	status=0
	bash -c "$1" >"$BATS_TEST_TMPDIR/.stdout" 2>"$BATS_TEST_TMPDIR/.stderr" 3>&- || status=$?
}

status_is() {
	[[ $status == "$1" ]] && return
	echo "status $status, not $1; standard error:" && cat "$BATS_TEST_TMPDIR/.stderr"
	return 1
}

# The file holds exactly this text, in which printf's \n, \t, \\ and \xNN stand for bytes.
file_is() {
	diff -a -u --label expected --label "${1##*/}" <(printf '%b' "$2") "$1"
}

stdout_is() {
	file_is "$BATS_TEST_TMPDIR/.stdout" "$1"
}

stderr_is() {
	file_is "$BATS_TEST_TMPDIR/.stderr" "$1"
}

# Standard error holds each of these texts.
stderr_has() {
	local text
	for text; do
		grep -aqF -- "$text" "$BATS_TEST_TMPDIR/.stderr" && continue
		echo "standard error lacks: $text" && cat "$BATS_TEST_TMPDIR/.stderr"
		return 1
	done
}

# succeeds COMMAND OUTPUT: it prints just that, says nothing, and exits 0.
succeeds() {
	try "$1"
	status_is 0 && stdout_is "$2" && stderr_is ''
}

# fails STATUS COMMAND TEXT...: it exits so, with each text in its message.
fails() {
	try "$2"
	status_is "$1" && stderr_has "${@:3}"
}

# repeat COUNT TEXT
repeat() {
	yes "$2" | head -n "$1" | tr -d '\n'
}

# holds_at_most MIB COMMAND...: it succeeds on $input, or in.fx, within that much memory.
holds_at_most() {
	command time -f %M -o peak "${@:2}" <"${input:-in.fx}" >/dev/null
	(($(<peak) <= $1 * 1024)) || { echo "${*:2} held $(<peak) KiB" && return 1; }
}
