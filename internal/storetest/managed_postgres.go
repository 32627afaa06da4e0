package storetest

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/local"
)

// ManagedPostgres starts a server that wants TLS, a client certificate and a password. Its URL has no sslmode.
func ManagedPostgres(t testing.TB, a *Authority) (databaseURL string) {
	t.Helper()
	dir := t.TempDir()
	server, err := local.StartPostgres(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { check(t, server.Stop()) })
	must(t, server.Stop())

	var data syscall.Stat_t
	must(t, syscall.Stat(filepath.Join(dir, "data"), &data))
	for name, content := range map[string]string{
		"ca.crt": read(t, a.CA), "server.crt": read(t, a.serverCert), "server.key": read(t, a.serverKey),
		"postgresql.auto.conf": "ssl = on\nssl_ca_file = 'ca.crt'\n",
		"pg_hba.conf":          "hostssl all all 127.0.0.1/32 scram-sha-256 clientcert=verify-full\n",
	} {
		path := filepath.Join(dir, "data", name)
		must(t, os.WriteFile(path, []byte(content), 0o600))
		must(t, os.Chown(path, int(data.Uid), int(data.Gid)))
	}
	must(t, server.Restart(t.Context()))

	u, err := url.Parse(server.URL)
	must(t, err)
	u.RawQuery = a.query().Encode()
	return u.String()
}

// PgBouncer starts a pooler in transaction mode, and returns the database's URL through it.
// It has few connections and deals them out in turn, so that no session stays with its client by luck.
func PgBouncer(t testing.TB, databaseURL string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // Debian's, off an ordinary user's PATH
	}
	u, err := url.Parse(databaseURL)
	must(t, err)
	password, _ := u.User.Password()
	dir := t.TempDir()
	config, users := filepath.Join(dir, "pgbouncer.ini"), filepath.Join(dir, "users")
	must(t, os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", u.User.Username(), password), 0o600))
	command := local.Command{Name: "PgBouncer", Path: program, Args: []string{config}, Log: filepath.Join(dir, "log"), Ready: "process up"}
	if os.Geteuid() == 0 {
		command.Args = []string{"--user=nobody", config} // it refuses to stay root
	}
	var port int
	must(t, local.RetryPorts(func() error {
		port = local.FreePort()
		must(t, os.WriteFile(config, fmt.Appendf(nil, `[databases]
%s = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
`, u.Path[1:], u.Hostname(), u.Port(), port, users), 0o600))
		pooler, err := local.StartProcess(t.Context(), command)
		if err == nil {
			t.Cleanup(func() { check(t, pooler.Kill()) })
		}
		return err
	}))
	u.Host = local.Loopback(port)
	return u.String()
}
