//go:build deploy

package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/local"
)

const release = "v0.1.2"

// bashIn runs a script in dir, and returns what it printed.
func bashIn(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestInstalledProgramsRunWithTheSourceGone(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	// The clone holds only what an image is built from. -trimpath lets it share the build cache.
	bashIn(t, home, `
		mkdir clone
		tar -C "$SOURCE" -X "$SOURCE/.dockerignore" -c . | tar -C clone --no-same-owner -x
		cd clone
		git init -q && git add . && git -c user.name=test -c user.email= commit -qm test && git tag `+release+`
		GOBIN=$PWD/../installed go install ./cmd/...
		make dist PLATFORMS=`+runtime.GOOS+"/"+runtime.GOARCH+`
		cd dist
		shasum -c SHA256SUMS
		mkdir ../../unpacked && tar -C ../../unpacked --strip-components 1 -xzf sluice-`+release+`-*.tar.gz
		cd ../.. && rm -rf clone`,
		"SOURCE="+fleettest.Root(), "GOFLAGS=-trimpath", "GIT_CONFIG_GLOBAL=/dev/null", "MAKEFLAGS=")

	for _, way := range []string{"installed", "unpacked"} {
		t.Run(way, func(t *testing.T) { runsOnItsOwn(t, filepath.Join(home, way)) })
	}

	unpacked := filepath.Join(home, "unpacked")
	bashIn(t, unpacked, `grep "The Sluice authors" LICENSE`)
	works := []string{"Go go", "lit-html", "uPlot", "sha256"}
	for _, module := range regexp.MustCompile(`\tdep\t(\S+)\t(\S+)`).FindAllStringSubmatch(bashIn(t, unpacked, "go version -m ."), -1) {
		works = append(works, module[1]+"@"+module[2])
	}
	notices := bashIn(t, unpacked, "cat NOTICES")
	for _, work := range append(works, "github.com/lib/pq@") {
		if !strings.Contains(notices, "======== "+work) {
			t.Errorf("NOTICES lacks %s", work)
		}
	}
}

func runsOnItsOwn(t *testing.T, bin string) {
	dir, path := t.TempDir(), "PATH="+bin+":"+os.Getenv("PATH")
	for _, program := range []string{"sluice", "ingest", "consumer", "notifier"} {
		if got := bashIn(t, dir, program+" --version", path); got != program+" "+release+"\n" {
			t.Errorf("%s --version says %q", program, got)
		}
	}
	dev, err := local.StartProcess(t.Context(), local.Command{
		Name: "dev", Path: "bash", Env: []string{path}, Log: filepath.Join(t.TempDir(), "log"), Ready: "Ctrl-C",
		Args: []string{"-c", `cd "$0" && exec sluice dev --listen 127.0.0.1:0 --admin-listen 127.0.0.1:0`, dir},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dev.Stop() })
	bashIn(t, dir, `
		set -a; . .sluice/env
		sluice rehearse --shoppers 60 --stock 10 --closed-tabs 0
		for url in "$SLUICE_URL"/{s/demo,v1/openapi.yaml} "$SLUICE_ADMIN_URL"/{,v1/openapi.yaml}; do
			curl -fsSL --noproxy '*' -o page "$url"
			test -s page
		done`, path)
}
