//go:build deploy

package deploy

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/local"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// composeHost runs Compose's services as plain processes. Each port of each container gets a loopback port of its
// own, so a wrong name or number in the file leads nowhere, as it would under Docker.
type composeHost struct {
	t        *testing.T
	services map[string]composeService
	ports    map[string]int
	started  map[string]bool
}

func (h *composeHost) port(container, port string) int {
	if h.ports[container+":"+port] == 0 {
		h.ports[container+":"+port] = local.FreePort()
	}
	return h.ports[container+":"+port]
}

var (
	hostAndPort = regexp.MustCompile(`([a-z]+|127\.0\.0\.1):(\d+)\b`)
	anyHost     = regexp.MustCompile(`(^|//):(\d)|(listen )(\d)`)
	bashSocket  = regexp.MustCompile(`/dev/tcp/(\w+)/(\d+)`)
	portOption  = regexp.MustCompile(`((?:-p|--port)\s)(\d+)`)
)

// move rewrites the addresses in a text as the container means them.
func (h *composeHost) move(container, text string) string {
	rewrite := func(form *regexp.Regexp, to func(before, port string) string) {
		text = form.ReplaceAllStringFunc(text, func(found string) string {
			part := form.FindStringSubmatch(found)
			return to(part[1], part[2])
		})
	}
	text = anyHost.ReplaceAllString(text, "${1}${3}localhost:${2}${4}")
	rewrite(hostAndPort, func(host, port string) string {
		if host == "localhost" || host == "127.0.0.1" {
			host = container
		}
		return local.Loopback(h.port(host, port))
	})
	rewrite(bashSocket, func(host, port string) string { return fmt.Sprint("/dev/tcp/127.0.0.1/", h.port(host, port)) })
	rewrite(portOption, func(option, port string) string { return fmt.Sprint(option, h.port(container, port)) })
	return text
}

func (h *composeHost) moveAll(container string, words []string) []string {
	return strings.Split(h.move(container, strings.Join(words, "\f")), "\f")
}

// up starts a container after those that it depends on, and waits for its health check.
func (h *composeHost) up(name, container string) {
	if h.started[container] {
		return
	}
	h.started[container] = true
	t, s := h.t, h.services[name]
	for needed := range s.DependsOn {
		h.up(needed, needed)
	}
	env := []string{"PATH=" + filepath.Dir(fleettest.Binary(t, "sluice")) + ":" + os.Getenv("PATH") + ":/usr/sbin"}
	for setting, value := range s.Environment {
		if value != nil {
			env = append(env, setting+"="+h.move(container, *value))
		}
	}
	switch name {
	case "postgres":
		h.startPostgres(s)
	case "kafka":
		h.startKafka(s)
	case "migrate":
		bashIn(t, t.TempDir(), strings.Join(s.Command, " "), env...)
		return
	case "redis":
		h.start(container, append(h.moveAll(container, s.Command), "--bind", "127.0.0.1"), env)
	case "nginx":
		h.start(container, h.nginxCommand(s), env)
	default:
		h.start(container, s.Command, env)
	}

	check := h.moveAll(container, s.Healthcheck.Test)
	if check[0] == "CMD-SHELL" {
		check = []string{"CMD", "sh", "-c", check[1]}
	}
	storetest.Eventually(t, container+" is healthy", func() bool {
		cmd := exec.CommandContext(t.Context(), check[1], check[2:]...)
		cmd.Env = env
		return cmd.Run() == nil
	})
}

func (h *composeHost) start(container string, command, env []string) {
	t := h.t
	// env looks the program up in the container's PATH, and -i keeps the test's own settings out.
	process, err := local.StartProcess(t.Context(), local.Command{
		Name: container, Path: "env", Args: append(append([]string{"-i"}, env...), command...), Log: filepath.Join(t.TempDir(), "log"),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = process.Kill()
		if log, _ := os.ReadFile(process.Log()); t.Failed() {
			t.Logf("%s:\n%s", container, log)
		}
	})
}

// startPostgres does the work of the image's entry point, which makes the user and its database.
func (h *composeHost) startPostgres(s composeService) {
	t := h.t
	server, err := local.StartPostgres(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() })
	db := sqlx.MustOpen("postgres", server.SuperuserURL)
	defer db.Close()
	db.MustExec(fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'", *s.Environment["POSTGRES_USER"], *s.Environment["POSTGRES_PASSWORD"]))
	address, _ := url.Parse(server.URL)
	h.ports["postgres:5432"], _ = strconv.Atoi(address.Port())
}

// startKafka turns variables into properties as the image does.
func (h *composeHost) startKafka(s composeService) {
	data := *s.Environment["KAFKA_LOG_DIRS"]
	if len(s.Volumes) != 1 || s.Volumes[0].Target != data {
		h.t.Errorf("Kafka's %s is no volume", data)
	}
	// A JVM is slow to bind, so another process may take a port first.
	if err := local.RetryPorts(func() error {
		maps.DeleteFunc(h.ports, func(address string, _ int) bool { return strings.HasPrefix(address, "kafka:") })
		var properties []string
		for setting, value := range s.Environment {
			name := strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(setting, "KAFKA_"), "_", "."))
			properties = append(properties, name+"="+h.move("kafka", *value))
		}
		return storetest.ConfiguredKafka(h.t, append(properties, "log.dirs="+h.t.TempDir()))
	}); err != nil {
		h.t.Fatal(err)
	}
}

// nginxCommand mounts the file in a folder that stands for /etc/nginx.
func (h *composeHost) nginxCommand(s composeService) []string {
	dir, mount := h.t.TempDir(), s.Volumes[0]
	file := h.move("nginx", bashIn(h.t, dir, `cat "$FILE"`, "FILE="+mount.Source))
	inDir := strings.NewReplacer(append(fleettest.NginxIn(dir), "/etc/nginx", dir, "exec nginx", "exec nginx -e stderr")...).Replace
	if err := os.WriteFile(inDir(mount.Target), []byte(inDir(file)), 0o600); err != nil {
		h.t.Fatal(err)
	}
	command := h.moveAll("nginx", s.Command)
	for i, word := range command {
		command[i] = inDir(word)
	}
	return command
}

func (h *composeHost) published(name string) string {
	return "http://" + local.Loopback(h.port(name, strconv.Itoa(h.services[name].Ports[0].Target)))
}

func TestComposeServicesSellAsPlainProcesses(t *testing.T) {
	t.Parallel()
	services, err := composeConfig(t, composeSecrets)
	if err != nil {
		t.Fatal(err)
	}
	h := &composeHost{t: t, services: services, ports: map[string]int{}, started: map[string]bool{}}
	for name := range services {
		h.up(name, name)
	}
	for i := 2; i <= 5; i++ {
		h.up("consumer", fmt.Sprint("consumer-", i))
	}

	f := fleettest.Unmigrated(t, storetest.Env{})
	nginx := &fleettest.Service{URL: h.published("nginx")}
	f.Admin, f.Ingest, f.Notifier = &api.Client{URL: h.published("admin"), Token: fleettest.AdminToken}, nginx, nginx
	storetest.Eventually(t, "five consumers are in the fleet", func() bool {
		consumers := 0
		for _, process := range f.Status().Processes {
			if process.Service == "consumer" {
				consumers++
			}
		}
		return consumers == 5
	})
	f.Sale("drop", `{"stock": 1}`)
	ticket := f.Shopper("drop", "ann").MustBuy().Ticket
	f.Await(ticket, sale.Confirmed)
	if pushed := <-f.Stream(nil, ticket); pushed.Status != sale.Confirmed {
		t.Errorf("the stream says %+v", pushed)
	}
	if audit := f.Audit("drop"); audit.Sold != 1 {
		t.Errorf("the audit says %+v", audit)
	}
}
