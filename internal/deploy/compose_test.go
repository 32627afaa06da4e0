//go:build deploy

package deploy

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
)

// composeService is a service as `docker compose config` prints it.
type composeService struct {
	Image         string
	ContainerName string `json:"container_name"`
	Command       []string
	Environment   map[string]*string
	Healthcheck   struct{ Test []string }
	DependsOn     map[string]struct{ Condition string } `json:"depends_on"`
	Volumes       []struct{ Type, Source, Target string }
	Ports         []struct {
		HostIP string `json:"host_ip"`
		Target int
	}
}

// composeSecrets is the .env file of docs/deploy.md.
var composeSecrets = []string{
	"POSTGRES_PASSWORD=a-test-secret-for-postgres", "REDIS_PASSWORD=a-test-secret-for-redis",
	"SLUICE_SECRET=" + fleettest.Secret, "SLUICE_ADMIN_TOKEN=" + fleettest.AdminToken, "SLUICE_JWT_SECRET=" + fleettest.JWTSecret,
}

// composeConfig reads docker-compose.yml with these lines as its .env file. args go before `config`.
func composeConfig(t *testing.T, env []string, args ...string) (map[string]composeService, error) {
	t.Helper()
	program := []string{"docker-compose"}
	if _, err := exec.LookPath(program[0]); err != nil {
		program = []string{"docker", "compose"}
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "env"), []byte(strings.Join(env, "\n")), 0o600); err != nil {
		return nil, err
	}
	args = slices.Concat(program[1:], []string{"--env-file", filepath.Join(dir, "env")}, args, []string{"config", "--format", "json"})
	cmd, stderr := exec.CommandContext(t.Context(), program[0], args...), new(strings.Builder)
	cmd.Dir, cmd.Stderr = fleettest.Root(), stderr
	// Reading the file needs no engine, and none of the caller's settings.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "DOCKER_HOST=unix://" + dir + "/none"}
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", program, err, stderr)
	}
	var file struct{ Services map[string]composeService }
	err = json.Unmarshal(out, &file)
	return file.Services, err
}

func TestComposeHasNoSecretOfItsOwn(t *testing.T) {
	t.Parallel()
	for i, line := range composeSecrets {
		name, _, _ := strings.Cut(line, "=")
		services, err := composeConfig(t, slices.Delete(slices.Clone(composeSecrets), i, i+1))
		if name == "SLUICE_JWT_SECRET" { // SLUICE_JWKS_URL may take its place
			if err != nil || services["ingest"].Environment[name] != nil {
				t.Errorf("without %s: it has a value, or %v", name, err)
			}
		} else if err == nil || !strings.Contains(err.Error(), name+" is missing") {
			t.Errorf("without %s: got %v", name, err)
		}
	}
}

func TestComposeIsPinnedAndPrivate(t *testing.T) {
	t.Parallel()
	services, err := composeConfig(t, composeSecrets)
	if err != nil {
		t.Fatal(err)
	}
	var public, images []string
	for name, s := range services {
		images = append(images, s.Image)
		for _, port := range s.Ports {
			if port.HostIP != "127.0.0.1" {
				public = append(public, fmt.Sprint(name, ":", port.Target))
			}
		}
		if name != "migrate" && len(s.Healthcheck.Test) == 0 {
			t.Errorf("%s has no health check", name)
		}
	}
	if !slices.Equal(public, []string{"nginx:80"}) {
		t.Errorf("the public ports are %v", public)
	}
	if consumer := services["consumer"]; consumer.ContainerName != "" || len(consumer.Ports) > 0 {
		t.Error("a name or a port keeps consumer from scaling")
	}

	dockerfile := bashIn(t, fleettest.Root(), "cat Dockerfile")
	for _, from := range regexp.MustCompile(`(?m)^FROM (\S+)`).FindAllStringSubmatch(dockerfile, -1) {
		images = append(images, from[1])
	}
	for _, image := range images {
		if image != "" && !regexp.MustCompile(`:v?\d+\.\d+`).MatchString(image) {
			t.Errorf("%s is not pinned", image)
		}
	}
	if !regexp.MustCompile(`(?m)^USER [1-9]`).MatchString(dockerfile) {
		t.Error("the image runs as root")
	}
}
