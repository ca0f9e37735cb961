# Files unlike the main one, each read, piped and copied. fx is to be the fastest on all of them.

for shape in $odd_shapes; do
	take_shape
	file=$data/$shape.csv whole=--no-trim
	[[ $shape != wide ]] || whole='' # there it would drop columns

	job "$shape" 1 "$shape.csv to tab-separated text"
	fx "fxread $file"
	peer zsv "zsv 2tsv $zsv $file"
	peer csv2tsv "csv2tsv -c '$separator' $file"
	peer xsv "xsv fmt -d '$separator' -t '\t' $file"
	answer "$bare"

	job "$shape-pipe" 1 'the same, from a pipe'
	fx "cat $file | fxread"
	peer zsv "cat $file | zsv 2tsv $zsv"
	peer csv2tsv "cat $file | csv2tsv -c '$separator'"
	answer "$bare"

	job "$shape-copy" 1 "$shape.csv to CSV"
	fx "fxread $file | fxwrite"
	peer zsv "zsv select $whole $zsv $file"
	[[ $shape == tiny ]] || # there it would drop rows
		peer 'zsv --parallel' "zsv select --parallel $whole $zsv $file"
	peer xsv "xsv fmt -d '$separator' $file"
	duck "FROM read_csv('$file', $dialect)"
	answer "$bare"

	file=$data/$shape-quarter.csv

	job "$shape-swap" 1 "two columns of ${file##*/}, in the other order"
	fx "fxread -c $key,$id $file | fxwrite"
	peer zsv "zsv select --no-trim $zsv $file -- $key $id"
	peer xsv "xsv select -d '$separator' $key,$id $file"
	answer "$bare"

	job "$shape-quote-all" 1 'the same file, with every field quoted and CRLF'
	fx "fxread $file | fxwrite --quote-all --eol crlf"
	peer xsv "xsv fmt -d '$separator' --quote-always --crlf $file"
	peer qsv "qsv fmt -d '$separator' --quote-always --crlf $file"
done

for shape in wide huge escapes; do
	job "tenfold-$shape" 0.83 "twenty times the rows of $shape, against a twentieth twenty times"
	fx "fxread $data/$shape.csv | fxwrite" 'head -c 1000000'
	peer 'fxread (parts)' "for i in {1..20}; do fxread $data/$shape-twentieth.csv | fxwrite; done" \
		'head -c 1000000'
done
