# The table commands on files unlike the main one. fx is to be the fastest on all of them.

sorted='LC_ALL=C sort'

# Each of these is a job on $file, which DuckDB reads as $table. DuckDB is far behind on long
# records, and most other peers on short ones.

shape_sort() {
	local numeric='' order=$key
	[[ $shape != @(narrow|wide) ]] || numeric=n order=$key::INT
	fx "fxread $file | fxsort $key | fxwrite"
	[[ $shape == escapes ]] ||
		peer sort "{ head -n 1 && LC_ALL=C sort -s -S 2G -t'$separator' -k2,2$numeric; } <$file"
	if $long; then
		peer qsv "qsv sort --faster ${numeric:+-N} -s $key $file"
	else
		duck "FROM $table ORDER BY $order"
	fi
	answer "$read -c $key"
}

shape_join() {
	local counts=$data/$shape-counts.csv
	input "$shape-counts.csv" "fxread $file | fxgroup -g $key 'n = count()' | fxwrite -d '$separator'"
	fx "fxread $file | fxjoin -k $key $counts | fxwrite"
	if $long; then
		peer xsv "xsv join $key $file $key $counts"
	else
		duck "FROM $table a JOIN read_csv('$counts', $dialect) b USING ($key)"
	fi
	answer "$read -c $id,n | $sorted"
}

shape_group() {
	fx "fxread -c $key $file | fxgroup -g $key 'count = count()' | fxwrite"
	[[ $shape == escapes ]] || # there it would trim the keys
		peer xsv "xsv frequency -d '$separator' -s $key -l 0 $file"
	if ! $long; then
		duck "SELECT $key, count(*) AS count FROM $table GROUP BY $key"
		peer qsv "qsv sqlp -q -d '$separator' $file 'SELECT $key, count(*) AS count FROM _t_1 GROUP BY $key'"
	fi
	answer "$read -c count | $sorted"
}

# The columns are lengths of at most 3, so that every shape has few.
shape_pivot() {
	fx "fxread -c $key,$other $file | fxmap 'size = length(substr($other, 1, 3))' |
		fxgroup -g $key --pivot size 'n = count()' | fxwrite"
	duck "PIVOT $table ON length(substr($other, 1, 3)) USING sum(1) GROUP BY $key"
	answer "$read -c $key | $sorted"
}

shape_distinct() {
	fx "fxread $file | fxfilter --distinct | fxwrite"
	[[ $shape == @(escapes|crlf) ]] || peer tsv-uniq "tsv-uniq $file"
	peer qsv "qsv dedup -q -d '$separator' $file"
	$long || duck "SELECT DISTINCT * FROM $table"
	answer "$read | $sorted"
}

shape_max() {
	local rank=$id::INT
	[[ $shape != tiny ]] || rank=$id
	fx "fxread $file | fxmax -g $key $id | fxwrite"
	duck "SELECT unnest(arg_max(t, $rank)) FROM $table t GROUP BY $key"
	answer "$read -c $key,$id | $sorted"
}

for shape in $odd_shapes; do
	take_shape
	file=$data/$shape-quarter.csv
	! $long || file=$data/$shape.csv
	table="read_csv('$file', $dialect)"
	for task in sort join group pivot distinct max; do
		job "$shape-$task" 1 "$task ${file##*/}"
		"shape_$task"
	done
done

while read -r called stage; do
	job "tenfold-$called" 0.83 "$called ten times the rows, against a tenth of them ten times"
	fx "fxread $data/main.csv | ${stage/FILE/$data/main.csv} | fxwrite"
	peer 'fxread (tenths)' "for i in {1..10}; do
		fxread $data/tenth.csv | ${stage/FILE/$data/tenth.csv} | fxwrite; done"
	answer 'head -n 1'
done <<END
sort fxsort key amount
join fxjoin -k id FILE
group fxgroup -g id 'total = sum(amount)'
pivot fxgroup -g id --pivot status 'total = sum(amount)'
distinct fxfilter --distinct
max fxmax -g id amount
END
