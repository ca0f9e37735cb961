# Files unlike the main one, each read, piped and copied. fx is to be the fastest on all of them.

# The letters and digits alone: the tools spell TAB and LF in a value in different ways.
bare="LC_ALL=C tr -cd 'a-mo-su-z0-9\\200-\\377'"

# zsv's options for records that are past its usual limits.
room_for() {
	case $1 in
	wide) echo '-c 2048' ;;
	huge) echo '-r 4000000 -B 8000000' ;;
	esac
}

for shape in crlf semicolons narrow wide tiny huge unicode escapes; do
	file=$data/$shape.csv separator=, whole=--no-trim
	[[ $shape != semicolons ]] || separator=';'
	[[ $shape != wide ]] || whole='' # there it would drop columns
	zsv="--parser fast -O '$separator' $(room_for $shape)"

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
	duck "FROM read_csv('$file', all_varchar = true, header = true, delim = '$separator',
		quote = '\"', escape = '\"', max_line_size = 4000000)"
	answer "$bare"
done

for shape in narrow wide tiny huge unicode escapes; do
	file=$data/$shape-quarter.csv

	job "$shape-swap" 1 "two columns of ${file##*/}, in the other order"
	fx "fxread -c c2,c1 $file | fxwrite"
	peer zsv "zsv select --parser fast --no-trim $(room_for $shape) $file -- c2 c1"
	peer xsv "xsv select c2,c1 $file"
	answer "$bare"

	job "$shape-quote-all" 1 'the same file, with every field quoted and CRLF'
	fx "fxread $file | fxwrite --quote-all --eol crlf"
	peer xsv "xsv fmt --quote-always --crlf $file"
	peer qsv "qsv fmt --quote-always --crlf $file"
done

for shape in wide huge escapes; do
	job "tenfold-$shape" 0.83 "twenty times the rows of $shape, against a twentieth twenty times"
	fx "fxread $data/$shape.csv | fxwrite" 'head -c 1000000'
	peer 'fxread (parts)' "for i in {1..20}; do fxread $data/$shape-twentieth.csv | fxwrite; done" \
		'head -c 1000000'
done
