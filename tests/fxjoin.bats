load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	printf 'qty\tsku\n4\tK2\n5\tK9\n6\tK1\n' >left.fx
	printf 'sku\tname\nK7\tnut\nK1\tnail\nK2\tbolt\nK1\ttack\n' >right.fx
}

@test "a plain join keeps the order of both sides, and counts what found no match" {
	try 'fxjoin -k sku right.fx <left.fx'
	status_is 0
	stdout_is 'qty\tsku\tname\n4\tK2\tbolt\n6\tK1\tnail\n6\tK1\ttack\n'
	stderr_is 'fxjoin: 1 record found no match in right.fx; --left would keep it\n'
}

@test "--left, --full, --semi and --anti" {
	local left='qty\tsku\tname\n4\tK2\tbolt\n5\tK9\t\\N\n6\tK1\tnail\n6\tK1\ttack\n'
	succeeds 'fxjoin -k sku --left right.fx <left.fx' "$left"
	succeeds 'fxjoin -k sku --full right.fx <left.fx' "$left"'\\N\tK7\tnut\n'
	succeeds 'fxjoin -k sku --semi right.fx <left.fx' 'qty\tsku\n4\tK2\n6\tK1\n'
	succeeds 'fxjoin -k sku --anti right.fx <left.fx' 'qty\tsku\n5\tK9\n'
}

@test "a compound key is paired in the order given" {
	printf 'p\tq\tn\nB\tA\t1\nA\tB\t2\n' >right.fx
	succeeds "printf 'from\tto\nA\tB\n' | fxjoin -k from=q,to=p right.fx" 'from\tto\tn\nA\tB\t1\n'
}

@test "a clashing name gets _2" {
	succeeds "printf 'name\tsku\nmine\tK2\n' | fxjoin -k sku right.fx" \
		'name\tsku\tname_2\nmine\tK2\tbolt\n'
	succeeds "printf 'NAME\tsku\tname_2\n' | fxjoin -k sku right.fx" 'NAME\tsku\tname_2\tname_3\n'
}

@test "empty and NULL keys match nothing without --match-empty" {
	printf 'a\tb\n\t1\n\\N\t1\n' >left.fx
	printf 'a\tb\tn\n\\N\t1\tnull\n\t1\tempty\n' >right.fx
	succeeds 'fxjoin -k a --semi right.fx <left.fx' 'a\tb\n'
	succeeds 'fxjoin -k b,a --semi right.fx <left.fx' 'a\tb\n'
	succeeds 'fxjoin -k b,a --match-empty right.fx <left.fx' 'a\tb\tn\n\t1\tempty\n\\N\t1\tnull\n'
}

@test "keys compare as exact text" {
	printf 'id\n89440000000000000017\n7\nk\n' >right.fx
	succeeds "printf 'id\n89440000000000000018\n007\nK\n7\n' | fxjoin -k id right.fx 2>/dev/null" 'id\n7\n'
}

@test "a pipe is a stream, and any other file goes to the fxread beside fxjoin" {
	mkdir bin && printf '#!/bin/sh\nexit 9\n' >bin/fxread && chmod +x bin/fxread
	printf 'sku;name\nK9;"a;b"\n' | gzip >./-odd.csv.gz
	succeeds 'PATH=bin:$PATH fxjoin -k sku --left -- -odd.csv.gz <left.fx | sed -n 3p' '5\tK9\ta;b\n'
	succeeds 'fxjoin -k sku --anti <(cat right.fx) <left.fx' 'qty\tsku\n5\tK9\n'
}

@test "a failure of FILE fails the join" {
	printf 'sku,name\nK1,nail\nK2\n' >ragged.csv
	fails 1 'fxjoin -k sku ragged.csv <left.fx' 'ragged.csv:3'
	stdout_is 'qty\tsku\tname\n\\!'
	fails 1 'fxjoin -k sku <(fxread ragged.csv) <left.fx' 'ragged.csv:3'
	printf '\\!' >>right.fx
	fails 1 'fxjoin -k sku right.fx <left.fx' 'right.fx: the command that wrote this stream failed'
	fails 1 'fxjoin -k sku absent.csv <left.fx' 'absent.csv: No such file'
}

@test "a failure of FILE fails the join even if there is no input" {
	printf 'sku,name\nK1,nail\nK2\n' >ragged.csv
	fails 1 'echo | fxjoin -k sku ragged.csv' 'ragged.csv:3'
}

@test "a failure of the input fails the join" {
	printf '\\!' >>left.fx
	fails 1 'cat left.fx | fxjoin -k sku --full right.fx | fxwrite -o out.csv'
	[[ ! -e out.csv ]]
}

@test "no input at all is a table without rows" {
	echo >none.fx
	succeeds 'fxjoin -k sku --left none.fx <left.fx | cmp - left.fx' ''
	succeeds 'fxjoin -k sku --semi none.fx <left.fx' 'qty\tsku\n'
	succeeds 'fxjoin -k sku right.fx <none.fx' '\n'
	succeeds 'fxjoin -k sku --full none.fx <none.fx' '\n'
	succeeds 'fxjoin -k code=sku --full right.fx <none.fx | head -n 2' 'code\tname\nK7\tnut\n'
}

@test "records are joined as they arrive" {
	mkfifo in out
	fxjoin -k sku right.fx <in >out 3>&- &
	exec 5>in 6<out
	printf 'sku\nK2\n' >&5
	read -r -t 20 -u 6 && read -r -t 20 -u 6 record
	exec 5>&-
	wait $!
	[[ $record == $'K2\tbolt' ]]
}

@test "an unknown column says which side lacks it" {
	fails 1 'fxjoin -k qty right.fx <left.fx' 'right.fx: no column "qty"'
	fails 1 'fxjoin -k sk=sku right.fx <left.fx' 'fxjoin: no column "sk"; did you mean "sku"?'
}

@test "bad options are refused" {
	fails 2 'fxjoin right.fx <left.fx' 'with -k'
	fails 2 'fxjoin -k sku <left.fx' 'name one file'
	fails 2 'fxjoin -k sku= right.fx <left.fx' 'empty name'
	fails 2 'fxjoin -k sku -k qty right.fx <left.fx' 'give -k once'
	fails 2 'fxjoin -k sku --left --anti right.fx <left.fx' 'choose one'
	fails 2 'cat left.fx | fxjoin -k sku /dev/stdin' 'already the other side'
}
