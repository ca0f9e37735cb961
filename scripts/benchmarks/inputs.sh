# The data that every area shares. sample.c describes the shapes.
# shellcheck disable=SC2034 # the other files use its variables

for shape in main quoted crlf semicolons narrow wide tiny huge unicode escapes; do
	input $shape.csv "sample $shape"
done
for shape in crlf:1000000 semicolons:1000000 narrow:8000000 wide:10000 tiny:5000000 huge:50 \
	unicode:1000000 escapes:1200000; do
	input "${shape%:*}-quarter.csv" "sample ${shape%:*} $((${shape#*:} / 4))"
	input "${shape%:*}-twentieth.csv" "sample ${shape%:*} $((${shape#*:} / 20))"
done
input tenth.csv 'sample main 200000'
input hundred.csv 'sample main 100'
input main.fx 'fxread $data/main.csv'
input small-files 'mkdir $out && cd $out && sample main 200000 | awk "
	NR == 1 { header = \$0; next }
	NR % 20 == 2 { close(file); file = sprintf(\"%05d.csv\", n++); print header >file }
	{ print >file }"'

odd_shapes='crlf semicolons narrow wide tiny huge unicode escapes'

# The letters and digits alone: the tools space, quote and escape in different ways.
bare="LC_ALL=C tr -cd 'a-mo-su-z0-9\\200-\\377'"

# Describes $shape: its columns, and the options that zsv and DuckDB need for it.
take_shape() {
	id=c1 key=c2 other=c3 text=c2 separator=, room='' long=false read=fxread
	case $shape in
	crlf) id=id key=key other=status text=note ;;
	semicolons) id=id key=key other=status text=note separator=';' ;;
	narrow) other=c1 ;;
	wide) long=true room='-c 2048' ;;
	huge) long=true room='-r 4000000 -B 8000000' ;;
	escapes) read='fxread 2>/dev/null' ;; # it warns of values that look like records
	esac
	zsv="--parser fast -O '$separator' $room"
	dialect="all_varchar = true, header = true, delim = '$separator', quote = '\"', escape = '\"'"
	[[ $shape != huge ]] || dialect+=', max_line_size = 4000000'
}
