# Export tasks: scripts/fx-export.mk.

load common
load database

sshd() {
	"$FX_ROOT/scripts/servers/sshd" "$@"
}

setup_file() {
	local environment
	environment=$(postgres start && sshd start)
	eval "$environment"
}

teardown_file() {
	postgres stop
	sshd stop
}

# task BACK_END SETTING...: a Makefile of two exports, and then these lines.
task() {
	use "$1" "$(<"$FX_ROOT/scripts/examples/partner-export/tables.sql")"
	sshd reset
	export MAKEFLAGS="-I$FX_ROOT/scripts" MAKELEVEL=
	printf '%s\n' 'database = $(DB)' 'exports = products.txt groups.txt' 'folder = out' \
		'groups.txt.table = product_group' 'products.txt.table = product' \
		'products.txt.valid = valid_from, valid_to' 'products.txt.sort = code:text, name_long' \
		'products.txt.columns = code, name_long' "${@:2}" 'include fx-export.mk' >Makefile
}

makes() {
	try "make -s $1"
	status_is 0
}

files_are() {
	succeeds "cd '$1' && find . -type f | LC_ALL=C sort | cut -c 3- | paste -s -d ' '" "$2\\n"
}

sent_are() {
	succeeds 'cd "$FX_SSHD_ROOT" && find home incoming -type f | LC_ALL=C sort | paste -s -d " "' "$1\\n"
}

@test "a task writes local files, joined and sorted, each with its own settings" {
	for back_end in $BACK_ENDS; do
		task "$back_end" 'separator = ;' 'products.txt.eol = crlf' 'products.txt.join = family' \
			'family.table = product_group' 'family.key = code_prod_group' \
			'products.txt.sort = name_group:desc,code' 'products.txt.columns = name_group,code' \
			'groups.txt.header = no' 'groups.txt.separator = \t'
		makes ''
		files_are out 'groups.txt products.txt'
		file_is out/products.txt 'name_group;code\r\nTools;120\r\nTools;130\r\nFasteners;007\r\n'
		file_is out/groups.txt '01\tFasteners\n02\tTools\n'
		sent_are ''
	done
}

@test "a row without a match is kept, unless the export says to drop it" {
	task sqlite 'products.txt.join = product_group' 'product_group.key = code_prod_group'
	sql "DELETE FROM product_group WHERE name_group = 'Tools'"
	makes products.txt
	file_is out/products.txt 'code,name_long\n007,Nail; zinc\n120,Claw hammer\n130,Saw\n'
	makes 'products.txt unmatched=drop'
	file_is out/products.txt 'code,name_long\n007,Nail; zinc\n'
}

@test "history adds NAME_hist, which is incremental if there is a second timestamp" {
	task sqlite 'products.txt.history = yes'
	makes 'timestamp="2016-01-01 00:00:00"'
	file_is out/products.txt 'code,name_long\n007,Nail; zinc\n120,Claw hammer\n'
	succeeds 'fxread -c name_long,valid_to out/products_hist.txt' \
		'name_long\tvalid_to\nNail; zinc\t\nClaw hammer\t\nHammer\t2016-01-01 00:00:00\n'
	makes 'timestamp= timestamp_increment="2016-01-01 00:00:00" products.txt.file=p.csv.gz'
	succeeds 'zcat out/p_hist.csv.gz' 'code,name_long,valid_from,valid_to\n130,Saw,2016-03-01 09:30:00,\n'
}

@test "a task makes a local archive, of either kind, in its own folder" {
	task sqlite 'archive_folder = zips' 'products.txt.history = yes'
	makes archive=all.zip
	makes archive=all.tar.gz
	succeeds 'unzip -Z1 zips/all.zip' 'products.txt\nproducts_hist.txt\ngroups.txt\n'
	tar -xzOf zips/all.tar.gz groups.txt | cmp - out/groups.txt
	sent_are ''
}

@test "a task sends its files, and an export may go elsewhere or nowhere" {
	task postgres 'server = partner' 'remote_folder = /incoming'
	makes -j
	sent_are 'incoming/groups.txt incoming/products.txt'
	cmp out/products.txt "$FX_SSHD_ROOT/incoming/products.txt"
	sshd reset
	makes 'groups.txt.remote_folder="a %41 {b}" products.txt.server='
	sent_are 'home/a %41 {b}/groups.txt'
}

@test "a task sends its archive, and beside it only an export with a place of its own" {
	task postgres 'server = partner' 'remote_folder = /incoming/' 'archive = all.zip'
	makes -j
	sent_are 'incoming/all.zip'
	cmp out/all.zip "$FX_SSHD_ROOT/incoming/all.zip"
	makes groups.txt.remote_folder=
	sent_are 'home/groups.txt incoming/all.zip'
}

@test "one export can be made alone, and is not sent" {
	task sqlite 'server = partner' 'archive = all.zip'
	makes products.txt
	files_are out products.txt
	sent_are ''
}

@test "if any export or joined table fails, nothing is archived or sent, even with -k -j" {
	task sqlite 'server = partner' 'archive = all.zip' 'products.txt.remote_folder = own'
	fails 2 'make -k -j groups.txt.table=gone' 'there is no table "gone"'
	files_are out products.txt
	fails 2 'make -k -j archive= groups.txt.join=gone gone.key=name_group' 'there is no table "gone"'
	files_are out products.txt
	sent_are ''
}

@test "make -n shows the plan with one time for now, and does nothing" {
	task sqlite 'server = partner' 'archive = all.zip' 'products.txt.history = yes'
	make -n >plan
	[[ $(grep -c -- --as-of plan) == 2 ]]
	[[ $(grep -o -- "--as-of '20[^']*'" plan | sort -u | wc -l) == 1 ]]
	grep -qxF "fxship --to 'sftp://partner/~/' -- 'out/all.zip'" plan
	[[ ! -e out ]]
	sent_are ''
}

@test "the parameter file gives the times, unless make is given them" {
	task sqlite 'parameters = my parameters.txt'
	printf 'Timestamp;TIMESTAMP_increment\r\n2015-06-01 00:00:00;\r\n' >'my parameters.txt'
	makes ''
	file_is out/products.txt 'code,name_long\n007,Nail; zinc\n120,Hammer\n'
	makes timestamp=2016-01-01
	file_is out/products.txt 'code,name_long\n007,Nail; zinc\n120,Claw hammer\n'
}

@test "the parameter file's password logs in, and shows in no plan, message or argument" {
	local password='hunter2 $(touch x) `touch x` $(shell touch x) '\''";\n#'
	task postgres 'parameters = p.csv'
	sql "CREATE ROLE exporter LOGIN PASSWORD \$p\$$password\$p\$ IN ROLE pg_read_all_data"
	printf '%s\n' 'username;password;timestamp;timestamp_increment' "exporter;\"${password//\"/\"\"}\";;" >p.csv
	for DB in postgresql:///staging odbc:DSN=staging; do
		strace -f --seccomp-bpf -s 999 -e trace=execve -o calls make >said 2>&1
		make -n -p >>said
		grep -q fxquery calls
		run -1 grep hunter2 calls said
	done
	[[ ! -e x ]]
	sed -i s/hunter2/wrong/ p.csv
	fails 2 make 'authentication failed for user "exporter"'
}

@test "a parameter file of the wrong shape is refused, and not quoted" {
	task sqlite 'parameters = p.csv'
	fails 2 make 'p.csv must be readable, and hold the line'
	for text in 'me;hunter2;;' 'time;timestamp_increment\n2016-01-01;' \
		'username;password;timestamp;timestamp_increment\nme;hunter2\xff;;' \
		'username;password;timestamp;timestamp_increment\nme;hunter2;;\nme;hunter2;;'; do
		printf '%b\n' "$text" >p.csv
		fails 2 make 'p.csv must be readable'
		run -1 grep hunter2 "$BATS_TEST_TMPDIR/.stderr"
	done
}

@test "names and times stay data" {
	local name='-it'\''s $(touch x) `touch x` {a} *'
	task sqlite 'parameters = p.csv' 'archive = $(name).zip' 'groups.txt.table = $(name)' \
		'groups.txt.file = $(name).txt' 'groups.txt.sort = $(name)' "name = ${name//\$/\$\$}" 'folder = my out'
	sql "CREATE TABLE \"$name\" (\"$name\"); INSERT INTO \"$name\" VALUES (2), (1)"
	printf 'timestamp;timestamp_increment\n;\n' >p.csv
	makes ''
	file_is "my out/$name.txt" "$name\\n1\\n2\\n"
	[[ -e "my out/$name.zip" ]]
	printf 'timestamp;timestamp_increment\n%s;\n' "\$(shell touch x)' \$(touch x)" >p.csv
	fails 2 make '--as-of needs a time' '$(shell touch x)'
	[[ ! -e x ]]
}

@test "mistakes in the settings are named" {
	task sqlite
	fails 2 'make exports=' 'set exports'
	fails 2 'make exports=other.txt' 'set table, or other.txt.table'
	fails 2 'make exports=a%b' 'give it a plainer name'
	fails 2 'make groups.txt.colums=a' 'groups.txt.colums is no setting'
	fails 2 'make header=none' 'header must be one of: yes no'
	fails 2 'make groups.txt.history=yes groups.txt' 'set valid, or groups.txt.valid'
	fails 2 'make groups.txt.file=products.txt' 'two exports would write the same file'
	for DB in postgresql://me:hunter2@/staging 'odbc:DSN=staging;PWD=hunter2'; do
		export DB
		fails 2 'make -n' 'belongs in the parameter file'
		stdout_is ''
	done
}
