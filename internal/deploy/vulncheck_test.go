//go:build deploy

package deploy

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
)

func TestVulncheckExcusesOnlyADatabaseOutOfReach(t *testing.T) {
	up, broken := httptest.NewServer(http.FileServer(http.Dir(t.TempDir()))), httptest.NewTLSServer(nil)
	defer up.Close()
	defer broken.Close()
	down := httptest.NewServer(nil)
	down.Close()
	for name, c := range map[string]struct {
		db     string
		scan   int // what govulncheck exits with
		passes bool
		says   string
	}{
		"nothing found":     {up.URL, 0, true, "-db " + up.URL + " ./cmd/..."},
		"a finding":         {up.URL, 3, false, "govulncheck"},
		"a failed scan":     {up.URL, 1, false, "govulncheck"},
		"a bad certificate": {broken.URL, 0, false, "certificate"},
		"out of reach":      {down.URL, 3, true, "NOT CHECKED"},
	} {
		mocks := t.TempDir()
		if err := os.WriteFile(filepath.Join(mocks, "go"), fmt.Appendf(nil, "#!/bin/sh\necho \"$@\"\nexit %d\n", c.scan), 0o700); err != nil {
			t.Fatal(err)
		}
		cmd := exec.CommandContext(t.Context(), filepath.Join(fleettest.Root(), "scripts", "vulncheck.sh"), "./cmd/...")
		cmd.Env = []string{"VULNDB=" + c.db, "PATH=" + mocks + ":" + os.Getenv("PATH")}
		if out, err := cmd.CombinedOutput(); (err == nil) != c.passes || !strings.Contains(string(out), c.says) {
			t.Errorf("%s: got %v and %s", name, err, out)
		}
	}
}
