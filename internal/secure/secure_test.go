package secure

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASecretIsTheSameHoweverItWasSaved(t *testing.T) {
	const secret = "pä ß"
	for content, want := range map[string]string{
		secret:                         secret,
		secret + "\n":                  secret,
		secret + " \r\n":               secret, // cmd.exe's echo
		"\ufeff" + secret + "\r\n\r\n": secret,
		"\xff\xfep\x00\xe4\x00 \x00\xdf\x00\r\x00\n\x00": secret, // PowerShell's
		"\ufeff\n":                          "X_FILE: the file is empty",
		"one\rtwo":                          "X_FILE: the file must hold one line of UTF-8 text",
		"one\ntwo\n":                        "X_FILE: the file must hold one line of UTF-8 text",
		"p\x00w\x00":                        "X_FILE: the file must hold one line of UTF-8 text",
		strings.Repeat("x", maxFileBytes+1): "X_FILE: the file is larger than 1 MiB",
	} {
		file := File{Setting: "X_FILE", Path: filepath.Join(t.TempDir(), "secret")}
		if err := os.WriteFile(file.Path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := file.Line(); got != want && fmt.Sprint(err) != want {
			t.Errorf("%.40q: got %.40q, %v; want %q", content, got, err, want)
		}
	}
}

func TestAURLWhosePasswordWouldSpillIsRefused(t *testing.T) {
	for address, good := range map[string]bool{
		"redis://:hun%2F%3F%23%40ter@host:6379/2?password=a%40b": true,
		"redis://:hun@ter@host":                                  true,
		"redis://:hun/ter@host":                                  false,
		"redis://:/hunter@host":                                  false,
		"redis://user:12?hunter@host":                            false,
		"redis://user:12#hunter@host":                            false,
		"redis://:hu@n/ter@host":                                 false,
		"redis://:hun%ter@host":                                  false,
		"redis://host?password=hun;ter":                          false,
		"redis://host?password=hun#ter":                          false,
		"redis:hunter@host":                                      false,
		"http://:hunter@host":                                    false,
	} {
		if _, err := ParseURL(address, "this", "redis"); (err == nil) != good || strings.Contains(fmt.Sprint(err), "hun") {
			t.Errorf("%s: %v", address, err)
		}
	}
}
