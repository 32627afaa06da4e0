package secure

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A bundle of every public CA is a quarter of this.
const maxFileBytes = 1 << 20

// File is a path, and the setting that gave it.
type File struct{ Setting, Path string }

// Line returns the file's one line, without the blanks and line ends around it.
func (f File) Line() (string, error) {
	content, err := f.Read()
	if err != nil {
		return "", err
	}
	switch line := strings.TrimSpace(string(content)); {
	case line == "":
		return "", fmt.Errorf("%s: the file is empty", f.Setting)
	case strings.ContainsAny(line, "\n\x00"):
		return "", fmt.Errorf("%s: the file must hold one line of UTF-8 text", f.Setting)
	default:
		return line, nil
	}
}

// Read returns the file's text as UTF-8 with plain line ends and no byte order mark.
// Its errors leave out the path, since a secret may have been put in its place.
func (f File) Read() (content []byte, err error) {
	file, err := os.Open(f.Path)
	if err == nil {
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read the file: %w", f.Setting, errors.Unwrap(err))
	}
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s: the file is larger than 1 MiB", f.Setting)
	}
	// Files that were joined, such as a bundle of CAs, keep the mark of each.
	return []byte(strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(string(content))), nil
}
