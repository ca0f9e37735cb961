# Loaded by the tests of databases: one throwaway PostgreSQL for the file, and a way to run the same
# checks on every back end. What was stored is read with each database's own client.
# shellcheck shell=bash disable=SC2034

BACK_ENDS='sqlite postgres odbc-sqlite odbc-postgres'
SQLITES='sqlite odbc-sqlite'
POSTGRESES='postgres odbc-postgres'
BATS_NO_PARALLELIZE_WITHIN_FILE=true

postgres() {
	"$FX_ROOT/scripts/servers/postgres" "$@"
}

setup_file() {
	local environment
	environment=$(postgres start)
	eval "$environment"
}

teardown_file() {
	postgres stop
}

# use BACK_END [SQL]: sets DB to a database that holds only what SQL makes, in a new folder.
use() {
	echo "on $1"
	back_end=$1
	cd "$(mktemp -d "$BATS_TEST_TMPDIR/$1.XXX")" || return
	case $1 in
	sqlite) export DB=test.db ;;
	postgres) export DB=postgresql:///staging ;;
	odbc-sqlite) export DB="odbc:Driver=SQLite3;Database=$PWD/test.db" ;;
	odbc-postgres) export DB=odbc:DSN=staging ;;
	esac
	if [[ $1 == *sqlite ]]; then
		sql "PRAGMA user_version = 1; ${2-}"
	else
		sql "DROP SCHEMA public CASCADE; CREATE SCHEMA public; ${2-}"
	fi
}

# Rows come as a|b, with NULL spelled out.
sql() {
	if [[ $back_end == *sqlite ]]; then
		sqlite3 -init /dev/null -bail -nullvalue NULL -cmd 'PRAGMA synchronous = OFF' test.db "$1"
	else
		PGOPTIONS='-c client_min_messages=warning' PGCLIENTENCODING=UTF8 \
			psql -XAtq -P null=NULL -v ON_ERROR_STOP=1 -c "$1"
	fi
}

# rows_are QUERY ROWS
rows_are() {
	sql "$1" >.rows
	file_is .rows "$2"
}

# Writes the file `in`, a stream in which printf's escapes stand for bytes.
stream() {
	printf '%b' "$1" >in
}

# Writes `in` with the columns id and name, and so many records.
numbered() {
	seq "$1" | awk 'BEGIN { print "id\tname" } { print $1 "\tname of record " $1 }' >in
}

# Runs a command again and again until it succeeds, for 20 seconds at most.
eventually() {
	local try
	for ((try = 0; try < 400; try++)); do
		"$@" && return
		sleep 0.05
	done
	return 1
}
