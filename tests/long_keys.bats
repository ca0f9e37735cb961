#!/usr/bin/env bats
# Keys and records of many kilobytes in the commands that order them.

load common

# alike COUNT TEXT: keys that start with COUNT times TEXT. Their order is 3 5 2 4 1, then the blank.
alike() {
	local start
	start=$(repeat "$1" "$2")
	printf 'id\tk\tn\n1\t%sb\t1\n2\t%s \t7\n3\t%s\t1\n4\t%s \t8\n5\t%s\\n\t1\n6\t\t1\n' \
		"$start" "$start" "$start" "$start" "$start"
}

# gives COMMAND IDS: on in.fx, in memory and when it spills.
gives() {
	for budget in 1G 1K; do
		succeeds "$1 -S $budget <in.fx | cut -f1 | paste -sd ' '" "id $2\n"
	done
}

@test "keys that differ only after a long start are ordered by their ends" {
	for start in '10 ab' '8191 ab' '8192 ab' '70000 ab' '40000 a\\\t\x00é'; do
		alike "${start% *}" "${start#* }" >in.fx
		gives 'fxsort k' '3 5 2 4 1 6'
		gives 'fxsort k:desc' '1 2 4 5 3 6'
		gives 'fxsort k:text n:desc' '3 5 4 2 1 6'
		gives 'fxmax --top 9 k' '1 2 4 5 3'
		gives 'fxmax --top 9 --min k' '3 5 2 4 1'
		gives 'fxmax --top 3 k n' '1 4 2'
		gives 'fxmax --top 9 n k' '4 2 1 5 3 6'
		fxsort k <in.fx | fxsort id >out.fx
		cmp in.fx out.fx
	done
}

@test "a long key is a number only if all of it is" {
	digits=$(repeat 200000 7)
	printf 'id\tk\n1\t%s1\n2\t9\n3\t%s2\n' "$digits" "$digits" >in.fx
	gives 'fxsort k' '2 1 3'
	gives 'fxmax k' '3'
	printf 'id\tk\n1\t%sx\n2\t9z\n3\t%sy\n' "$digits" "$digits" >in.fx
	gives 'fxsort k' '1 3 2'
	gives 'fxmax --top 3 k' '2 3 1'
}

# bats test_tags=plain
@test "fxmax holds the record in hand and those that are winning, and no copy of a long key" {
	repeat 100000 'a\n"<é \\\t' >piece
	{
		printf 'id\tk\n'
		for count in 25 36 50; do
			printf '%s\t' $count
			yes piece | head -n $count | xargs cat
			echo
		done
	} >in.fx
	for key in id 'k id'; do
		# shellcheck disable=SC2086
		command time -f %M -o peak fxmax $key <in.fx >out.fx
		succeeds 'head -c 7 out.fx' 'id\tk\n50'
		(($(<peak) <= (32 + 2 * 57) * 1024))
	done
}

# bats test_tags=plain
@test "fxmax gives back the room of long records that have lost" {
	awk -v long="$(repeat 5000 0123456789)" 'BEGIN {
		print "g\tn\ttext"
		for (g = 0; g < 1500; g++)
			printf "%d\t1\t%s\n%d\t3\ta%d\n%d\t2\tb%d\n", g, long, g, g, g, g
	}' >in.fx
	command time -f %M -o peak fxmax -g g --top 2 n <in.fx >out.fx
	awk 'length < 99' in.fx | cmp - out.fx
	(($(<peak) <= 32 * 1024))
}
