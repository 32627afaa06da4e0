package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

const (
	// Role is the ordinary Postgres role that Sluice connects as. It owns a database of the same name.
	Role      = "sluice"
	superuser = "postgres"
)

// Postgres is a running Postgres server.
type Postgres struct {
	*Process
	URL          string // Role, in its own database
	SuperuserURL string
}

// StartPostgres starts the server whose files are in dir, and makes them the first time.
func StartPostgres(ctx context.Context, dir string) (*Postgres, error) {
	files, err := openPostgresFiles(dir)
	if err != nil {
		return nil, err
	}
	data := filepath.Join(files.dir, "data")
	if _, err := os.Stat(data); errors.Is(err, fs.ErrNotExist) {
		if err := files.initialize(ctx, data); err != nil {
			return nil, err
		}
	}
	command, err := files.command(data)
	if err != nil {
		return nil, err
	}
	command.Ready = "database system is ready to accept connections"
	// After a crash, the id in this file may belong to some other process, and Postgres would refuse to start.
	command.prepare = func() error { return os.RemoveAll(filepath.Join(data, "postmaster.pid")) }

	server := &Postgres{}
	err = onKeptPort(files.dir, func(port int) (err error) {
		server.URL = postgresURL(Role, files.password, port)
		server.SuperuserURL = postgresURL(superuser, files.superuserPassword, port)
		command.Args = []string{
			"-p", strconv.Itoa(port), "-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=",
			"-c", "max_connections=300",
		}
		server.Process, err = StartProcess(ctx, command)
		return err
	})
	if err != nil {
		return nil, err
	}
	return server, nil
}

func postgresURL(role, password string, port int) string {
	u := url.URL{Scheme: "postgres", User: url.UserPassword(role, password), Host: Loopback(port), Path: role}
	return u.String() + "?sslmode=disable"
}

type postgresFiles struct {
	bin, dir                    string
	password, superuserPassword string
}

func openPostgresFiles(dir string) (files postgresFiles, err error) {
	if files.bin, err = postgresBin(); err != nil {
		return files, err
	}
	if files.dir, err = makeDir(dir); err != nil {
		return files, err
	}
	if files.password, err = keptPassword(filepath.Join(dir, "password")); err != nil {
		return files, err
	}
	files.superuserPassword, err = keptPassword(filepath.Join(dir, "superuser-password"))
	return files, err
}

// initialize builds the data folder under another name, so that an interrupted attempt is never taken for a whole one.
func (f postgresFiles) initialize(ctx context.Context, data string) error {
	draft := data + ".new"
	if err := os.MkdirAll(draft, 0o700); err != nil {
		return err
	}
	base, err := f.command(draft)
	if err != nil {
		return err
	}

	initdb := base
	initdb.Name, initdb.Path = "initdb", filepath.Join(f.bin, "initdb")
	initdb.Args = []string{
		"--username=" + superuser, "--encoding=UTF8", "--locale=C", "--auth-local=reject", "--auth-host=scram-sha-256",
	}
	initdb.prepare = func() error { return emptyDir(draft) }
	if err := runToEnd(ctx, initdb); err != nil {
		return err
	}

	roles := base
	roles.Args = []string{"--single", "-c", "exit_on_error=on", "-c", "log_min_error_statement=panic", "postgres"}
	roles.stdin = fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'\n", superuser, f.superuserPassword) +
		fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'\n", Role, f.password) +
		fmt.Sprintf("CREATE DATABASE %s OWNER %[1]s\n", Role)
	if err := runToEnd(ctx, roles); err != nil {
		return err
	}
	return os.Rename(draft, data)
}

// command runs postgres on a data folder. Postgres refuses to run as root, so root hands the folder to another user.
func (f postgresFiles) command(data string) (Command, error) {
	command := Command{
		Name: "Postgres", Path: filepath.Join(f.bin, "postgres"), Log: filepath.Join(f.dir, "log"),
		Env: []string{"LC_ALL=C", "PGDATA=" + data}, dir: "/",
		stopSignal: syscall.SIGINT, // SIGTERM would wait for every client to leave.
	}
	if os.Geteuid() != 0 {
		return command, nil
	}
	var err error
	if command.user, err = handOver(data); err != nil {
		return command, err
	}
	if runtime.GOOS == "linux" {
		// That user may not pass through the folders above, such as /root, but can start from one that is already open.
		command.inherit = data
		command.Env = append(command.Env, "PGDATA=/proc/self/fd/3")
	}
	return command, nil
}

// handOver returns the owner of a folder, having first given it away if that is root.
func handOver(dir string) (*syscall.Credential, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(dir, &stat); err != nil {
		return nil, fmt.Errorf("stat %s: %w", dir, err)
	}
	if stat.Uid != 0 {
		return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		account, err = user.Lookup("nobody")
	}
	if err != nil {
		return nil, fmt.Errorf("find a user other than root to run Postgres: %w", err)
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, err
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid) //nolint:gosec // Ids have 32 bits.
}
