# The data that every area shares. sample.c describes the shapes.

for shape in main quoted crlf semicolons narrow wide tiny huge unicode escapes; do
	input $shape.csv "sample $shape"
done
for shape in narrow:8000000 wide:10000 tiny:5000000 huge:50 unicode:1000000 escapes:1200000; do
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
