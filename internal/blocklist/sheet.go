package blocklist

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/sale"
)

const (
	// topRows is how far down a header is looked for.
	topRows      = 20
	maxLineBytes = 64 << 10
)

// sheet is a file's text, with the separator and any header found.
type sheet struct {
	text      string
	separator rune
	header    *header
}

// row has trimmed cells, the last of which is not empty.
type row struct {
	line  int
	cells []string
	// hashed is true if the line starts with # and no space. That is a comment, unless it could be an id such as #1001.
	hashed bool
}

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// comment also takes the line in which Excel is told the separator. A # before other cells heads a column of row numbers.
	comment = regexp.MustCompile(`^(#([ #]|[\s,;]*$)|(?i)"?sep=.?"?$)`)
	// frame is what psql, Markdown and reports put around a table: rules, fences, and a count at the foot.
	frame  = regexp.MustCompile(`(?i)^([-=+|: ]*(---|===)[-=+|: ]*|\x60{3}\w*|\(\d+ rows?\)|total:?[\s,;]+\d+[,;]*)$`)
	quoted = regexp.MustCompile(`"[^"]*"`)
)

func openSheet(text string, kind sale.BlockKind) (*sheet, error) {
	text, err := blankComments(text)
	if err != nil {
		return nil, err
	}
	// A bar separates only under a header, since ids such as auth0|123 hold one.
	for _, separator := range []rune{likelySeparator(text), '\t', ';', ',', '|'} {
		s := &sheet{text: text, separator: separator}
		var top []row
		for r, err := range s.rows() {
			if err != nil || len(top) == topRows {
				break
			}
			top = append(top, r)
		}
		if s.header, err = findHeader(top, kind); s.header != nil || err != nil {
			return s, err
		}
	}
	return &sheet{text: text, separator: likelySeparator(text)}, nil
}

// blankComments leaves their lines empty, so that the others keep their numbers.
func blankComments(text string) (string, error) {
	var kept strings.Builder
	kept.Grow(len(text))
	number := 0
	for line := range strings.Lines(lineEnds.Replace(text)) {
		switch number++; {
		case len(line) > maxLineBytes:
			return "", fmt.Errorf("line %d: it is longer than %d KiB: put each block on a line of its own", number, maxLineBytes>>10)
		case !utf8.ValidString(line) || strings.Contains(line, "\x00"):
			return "", fmt.Errorf("line %d: it is not UTF-8 text: save the file as CSV UTF-8", number)
		case comment.MatchString(trim(line)) || frame.MatchString(trim(line)):
			line = "\n"
		}
		kept.WriteString(line)
	}
	return kept.String(), nil
}

// likelySeparator returns the one that most of the first lines hold outside quotes.
func likelySeparator(text string) rune {
	top := quoted.ReplaceAllString(text[:min(len(text), maxLineBytes)], "")
	best, most := ',', 0
	for _, separator := range "\t;," {
		lines := 0
		for line := range strings.Lines(top) {
			if strings.ContainsRune(line, separator) {
				lines++
			}
		}
		if lines > most {
			best, most = separator, lines
		}
	}
	return best
}

// rows yields the rows that are not empty, and ends after an error.
func (s *sheet) rows() iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		reader := csv.NewReader(strings.NewReader(s.text))
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = s.separator, -1, s.separator != '\t'
		for {
			start := reader.InputOffset()
			cells, err := reader.Read()
			if bad, ok := errors.AsType[*csv.ParseError](err); ok {
				yield(row{line: bad.StartLine}, fmt.Errorf("%w: put the cell in quotes, and double those inside it", bad.Err))
				return
			}
			if errors.Is(err, io.EOF) {
				return
			}
			for i := range cells {
				cells[i] = trim(cells[i])
			}
			for len(cells) > 0 && cells[len(cells)-1] == "" {
				cells = cells[:len(cells)-1]
			}
			line, _ := reader.FieldPos(0)
			hashed := strings.HasPrefix(trim(s.text[start:reader.InputOffset()]), "#")
			if len(cells) > 0 && !yield(row{line, cells, hashed}, nil) {
				return
			}
		}
	}
}

// trim also drops the invisible marks that come with pasted text.
func trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) })
}

func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

func (r row) hasAddress() bool { return slices.ContainsFunc(r.cells, likeAddress) }

// isTitle reports whether the row is one cell of words.
func (r row) isTitle() bool {
	return len(r.cells) == 1 && strings.Contains(r.cells[0], " ") && !slices.ContainsFunc(strings.Fields(r.cells[0]), likeAddress)
}

var addressShape = regexp.MustCompile(`^(\d{1,3}(\.\d{1,3}){2}([./]|$)|(?i)[\da-f:]*::|([\da-f]{1,4}:){3})`)

// likeAddress is true of mistyped addresses too, so that they get the right error.
func likeAddress(text string) bool { return addressShape.MatchString(text) && !likeDate(text) }

func errHashed(r row) error {
	if mangled.MatchString(r.cells[0]) {
		return errMangled(r.cells[0])
	}
	return fmt.Errorf("%.60q could be an id or a comment: put an id in quotes, or a space after a comment's #", r.cells[0])
}
