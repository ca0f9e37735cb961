#!/usr/bin/env bats
# The table that fxwrite shows to people.

load common

@test "columns line up, with numbers to the right and no spaces at the ends of lines" {
	printf 'item\tprice\tnote\nnail\t1,200.50\t\\N\nwasher\t-3\tsold out\n' >in.fx
	succeeds 'fxwrite -t table <in.fx' \
		'item       price  note\n------  --------  --------\nnail    1,200.50\nwasher        -3  sold out\n'
}

@test "width is counted as a terminal shows it" {
	printf 'a\tb\n日本\tx\ne\xcc\x81\ty\n' >in.fx
	succeeds 'fxwrite -t table --no-header <in.fx' '日本  x\ne\xcc\x81     y\n'
}

@test "control characters are spelled out" {
	printf 'a\x1b\n\x1b[2J\\n\xc2\x9b\n' >in.fx
	succeeds 'fxwrite -t table <in.fx | sed 2d' 'a\\x1b\n\\x1b[2J\\n\\xc2\\x9b\n'
}

@test "a stream without records shows its heading" {
	succeeds "printf 'id\tname\n' | fxwrite -t table" 'id  name\n--  ----\n'
}

@test "one long value does not pad the other rows" {
	succeeds "printf 'a\tb\n%05000dx\t1\ny\t2\n' 0 | fxwrite -t table | tail -n 1 | wc -c" '104\n'
}

@test "rows are shown as they come, under a new heading when a column widens" {
	mkfifo in out
	fxwrite -t table <in >out 3>&- &
	exec 7>in 8<out
	printf 'a\tb\nx\ty\n' >&7
	for expected in 'a  b' '-  -' 'x  y'; do
		read -r -t 10 line <&8
		[[ $line == "$expected" ]]
	done
	printf 'wider\tz\n' >&7
	exec 7>&-
	cat <&8 >rest
	file_is rest '\na      b\n-----  -\nwider  z\n'
}
