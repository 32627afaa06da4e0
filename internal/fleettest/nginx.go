package fleettest

import (
	"fmt"
	"os"
)

// NginxIn returns pairs of a text in deploy/nginx.conf and its replacement. With them nginx is one process of any
// user, keeps its files in dir, and logs "nginx/" once it listens.
func NginxIn(dir string) []string {
	globals := "master_process off; error_log stderr notice; pid " + dir + "/pid;"
	if os.Geteuid() == 0 {
		globals += " user root;"
	}
	http := "http {"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		http += fmt.Sprintf(" %s_temp_path %s/%[1]s;", kind, dir)
	}
	return []string{"events {", globals + " events {", "http {", http, "/var/cache/nginx/sluice", dir + "/cache"}
}
