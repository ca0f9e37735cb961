load common

@test "it adds a column per piece; NAME+ takes the surplus and - drops a piece" {
	printf 's\nINDIA_20191106_1401\nSOUTH_AFRICA_20191106_0900\n' >in.fx
	succeeds 'fxsplit -k s -d _ country+ - time <in.fx | cut -f2-' \
		'country\ttime\nINDIA\t1401\nSOUTH_AFRICA\t0900\n'
	succeeds 'fxsplit -k s -d _ first + <in.fx | cut -f2-' 'first\nINDIA\nSOUTH\n'
}

@test "pieces may be empty, need escaping, or lie far into a value" {
	long=$(printf %070d 0)
	succeeds "printf 's\n::a\\\\tb:::$long::\n' | fxsplit -k s -d :: a b c d | cut -f2-" \
		"a\tb\tc\td\n\ta\\\\tb\t:$long\t\n"
	succeeds "printf 's\né→è\n' | fxsplit -k s -d → a b" 's\ta\tb\né→è\té\tè\n'
}

@test "too many or too few pieces is a bad record" {
	printf 's\na_b\na_b_c\na\n' >in.fx
	fails 1 'fxsplit -k s -d _ x y <in.fx' 'record 2' 's: "a_b_c" has 3 pieces, not 2; write NAME+'
	try 'fxsplit -k s -d _ x y+ --rejects bad.csv <in.fx'
	status_is 0 && stdout_is 's\tx\ty\na_b\ta\tb\na_b_c\ta\tb_c\n' && stderr_has '1 record rejected'
	grep -q 'has 1 piece, not 2' bad.csv
}

@test "--regex adds the named captures, with NULL for one that took no part" {
	succeeds "printf 's\nref é-12\nb\n' | fxsplit -k s --regex '(ref )?(?<z>\w)(-(?<a>\d+))?\$'" \
		's\tz\ta\nref é-12\té\t12\nb\tb\t\\N\n'
	fails 1 "printf 's\nx\n' | fxsplit -k s --regex '(?<n>\d)'" 's: "x" does not match'
	fails 2 "echo s | fxsplit -k s --regex '(\d)'" 'needs a named capture'
}

@test "--rows makes a record per piece, and loses no record that has none" {
	printf 'a\ttags\tz\n1\tx;y\t2\n3\t\t4\n5\t\\N\t6\n' >in.fx
	succeeds 'fxsplit -k tags -d ";" --rows <in.fx' 'a\ttags\tz\n1\tx\t2\n1\ty\t2\n3\t\t4\n5\t\\N\t6\n'
	succeeds 'head -n 2 in.fx | fxsplit -k tags -d ";" --rows tag' \
		'a\ttags\tz\ttag\n1\tx;y\t2\tx\n1\tx;y\t2\ty\n'
}

@test "--unpivot makes a record per listed column" {
	printf 'q1\tshop\tq2\n1.10\tA\t\\N\n' >in.fx
	succeeds 'fxsplit --unpivot Q2,q1 <in.fx' 'shop\tname\tvalue\nA\tq2\t\\N\nA\tq1\t1.10\n'
	succeeds 'fxsplit --unpivot q1,shop,q2 what is <in.fx' 'what\tis\nq1\t1.10\nshop\tA\nq2\t\\N\n'
	succeeds "printf 'name\tq1\nA\t1\n' | fxsplit --unpivot q1" 'name\tname_2\tvalue\nA\tq1\t1\n'
}

@test "no rows keep the new header, and no input stays no input" {
	succeeds 'echo s | fxsplit -k s -d _ a b' 's\ta\tb\n'
	succeeds 'echo | fxsplit -k s -d _ a b' '\n'
	succeeds 'echo | fxsplit --unpivot a,b' '\n'
}

@test "a name that is taken, and options that make no sense, are refused" {
	fails 1 'echo s | fxsplit -k s -d _ s t' 'already a column "s"'
	fails 2 'echo s | fxsplit -k s -d _ a+ b+' 'only one NAME+'
	fails 2 'echo s | fxsplit -d _ a b' 'with -k'
	fails 2 'echo s | fxsplit -k s a b' 'give one of'
}
