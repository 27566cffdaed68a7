module github.com/locksim/locksim

go 1.26.2

require (
	github.com/alicebob/miniredis/v2 v2.40.0
	github.com/anishathalye/porcupine v1.3.1
	github.com/creack/pty v1.1.24
	github.com/dolthub/vitess v0.0.0-20260728212736-0542037326d7
	github.com/go-sql-driver/mysql v1.9.3
	github.com/google/renameio/v2 v2.0.2
	github.com/google/uuid v1.3.0
	github.com/mitchellh/go-wordwrap v1.0.1
	github.com/redis/go-redis/v9 v9.5.5
	github.com/rogpeppe/go-internal v1.16.0
	github.com/spf13/cobra v1.7.0
	github.com/spf13/pflag v1.0.7
	github.com/tidwall/redcon v1.6.4
	github.com/yuin/gopher-lua v1.1.1
	golang.org/x/term v0.7.0
	google.golang.org/genproto v0.0.0-20230530153820-e85fd2cbaebc // see internal/pin
	pgregory.net/rapid v1.3.0
)

require (
	filippo.io/edwards25519 v1.1.0 // indirect
	github.com/cespare/xxhash/v2 v2.2.0 // indirect
	github.com/dgryski/go-rendezvous v0.0.0-20200823014737-9f7001d12a5f // indirect
	github.com/golang/protobuf v1.5.3 // indirect
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/tidwall/btree v1.1.0 // indirect
	github.com/tidwall/match v1.1.1 // indirect
	golang.org/x/sys v0.44.0 // indirect
	golang.org/x/tools v0.45.0 // indirect
	google.golang.org/genproto/googleapis/rpc v0.0.0-20230530153820-e85fd2cbaebc // indirect
	google.golang.org/grpc v1.56.3 // indirect
	google.golang.org/protobuf v1.33.0 // indirect
)
