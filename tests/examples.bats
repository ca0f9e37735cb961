load common

job1="fxls in -n '*.txt' | fxsplit -k stem -d _ country+ date time | fxmax -g country date time |
	fxread --paths --with name | fxwrite -o latest.csv"

# Each file holds one record: its place among the arguments.
drop() {
	local name n=0
	mkdir in
	for name; do
		printf 'n\n%d\n' $((++n)) >"in/$name"
	done
}

@test "each example prints what its folder expects" {
	local folder wrong=0
	for folder in "$FX_ROOT"/scripts/examples/*/; do
		"$folder/run" >printed 3>&- || { echo "$folder failed" && wrong=1; }
		diff -a -u "$folder/expected" printed || wrong=1
	done
	((wrong == 0))
}

@test "the newest file of each country is loaded, though a country's name holds the separator" {
	drop INDIA_20191106_0930.txt INDIA_20191106_1401.txt SOUTH_AFRICA_20191106_0900.txt \
		SOUTH_AFRICA_20191104_0800.txt SOUTH_AFRICA_20191107_0900.bak
	succeeds "$job1" ''
	file_is latest.csv 'n,_name\n2,INDIA_20191106_1401.txt\n3,SOUTH_AFRICA_20191106_0900.txt\n'
}

@test "the newest date wins, though it has the smaller time" {
	drop INDIA_20191105_2359.txt INDIA_20191106_0101.txt
	succeeds "$job1" ''
	file_is latest.csv 'n,_name\n2,INDIA_20191106_0101.txt\n'
}

@test "an empty folder is success, and leaves the last result alone" {
	drop
	echo old >latest.csv
	try "$job1"
	status_is 0
	stderr_has 'fxwrite: '
	file_is latest.csv 'old\n'
}

@test "a file with another kind of name stops the job, which names it" {
	drop INDIA_20191106_1401.txt notes.txt
	fails 1 "$job1" notes
	[[ ! -e latest.csv ]]
}
