load common

@test "the date and the time are maximised together, and the whole record is kept" {
	printf 'c\tdate\ttime\nX\t20191105\t2359\nX\t20191106\t0101\nX\t20191106\t0059\n' >in.fx
	succeeds 'fxmax -g c date time <in.fx' 'c\tdate\ttime\nX\t20191106\t0101\n'
}

@test "groups come in the order first seen, and the first wins a tie" {
	printf 'g\tk\tn\nz\t1\t1\na\t5\t2\nz\t2.0\t3\na\t5.00\t4\nz\t2\t5\n' >in.fx
	succeeds 'fxmax -g g k <in.fx' 'g\tk\tn\nz\t2.0\t3\na\t5\t2\n'
	succeeds 'fxmax -g g --min k <in.fx' 'g\tk\tn\nz\t1\t1\na\t5\t2\n'
	succeeds 'fxmax k <in.fx' 'g\tk\tn\na\t5\t2\n'
}

@test "--top keeps the best of each group, best first" {
	printf 'g\tk\tn\na\t1\t1\na\t3\t2\nb\t9\t3\na\t2\t4\na\t3\t5\na\t2\t6\n' >in.fx
	succeeds 'fxmax -g g --top 3 k <in.fx | cut -f3' 'n\n2\n5\n4\n3\n'
	succeeds 'fxmax --top 1000000000000 k n:desc <in.fx | cut -f3' 'n\n3\n2\n5\n4\n6\n1\n'
}

@test "empty and NULL never win, and groups without a winner are counted" {
	printf 'g\tk\na\t\na\t-1\nb\t\\N\nc\t\n' >in.fx
	for least in '' --min; do
		try "fxmax -g g $least k <in.fx"
		status_is 0
		stdout_is 'g\tk\na\t-1\n'
		stderr_is 'fxmax: 2 groups left out, with no value in "k"\n'
	done
}

@test "an empty later key loses only where the earlier keys tie" {
	printf 'g\td\tt\na\t1\t9\na\t2\t\nb\t2\t\nb\t2\t0\n' >in.fx
	succeeds 'fxmax -g g d t <in.fx' 'g\td\tt\na\t2\t\nb\t2\t0\n'
}

@test "groups compare as exact text" {
	printf 'a\tk\tb\n1\t1\t\n01\t1\t\n1\t1\t\\N\nx\t1\tyz\nxy\t1\tz\n' >in.fx
	succeeds 'fxmax -g a,b k <in.fx | cmp - in.fx' ''
}

@test "a mix of numbers and text is refused, even across groups" {
	fails 1 "printf 'g\tk\na\t10\nb\tlate\n' | fxmax -g g k" '"late" is not a number' ':text'
	stdout_is 'g\tk\n\\!'
}

@test "no rows keep their header, and no input stays no input" {
	succeeds "printf 'a\tb\n' | fxmax b" 'a\tb\n'
	succeeds 'echo | fxmax -g country date time' '\n'
}

@test "bad options are refused" {
	printf 'a\n1\n' >in.fx
	fails 2 'fxmax <in.fx' 'name a column'
	fails 2 'fxmax --top 0 a <in.fx' '--top needs a number from 1'
	fails 2 'fxmax -g a -g a a <in.fx' 'give -g once'
	fails 1 'fxmax -g b a <in.fx' 'no column "b"'
}

@test "of rising values with ties, the earliest win" {
	{ printf 'n\tv\n' && seq 1000 | awk '{ print $1 "\t" int(($1 - 1) / 4) }'; } >in.fx
	succeeds 'fxmax v <in.fx' 'n\tv\n997\t249\n'
	succeeds 'fxmax --top 6 v <in.fx | cut -f1' 'n\n997\n998\n999\n1000\n993\n994\n'
}
