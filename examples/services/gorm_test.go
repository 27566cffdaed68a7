package services_test

import (
	"context"
	"fmt"
	"testing"

	"gorm.io/driver/mysql"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simpg"
	"github.com/locksim/locksim/sim/simsql"
)

const accounts = `CREATE TABLE accounts (id BIGINT PRIMARY KEY, balance BIGINT NOT NULL); INSERT INTO accounts VALUES (1, 0);`

type Account struct{ ID, Balance int64 }

// deposit reads the balance and writes it back. A transaction alone does not keep two of them apart.
func deposit(ctx context.Context, database gorm.Dialector, lockRow bool) error {
	db, err := gorm.Open(database, &gorm.Config{Logger: logger.Discard})
	if err != nil {
		return err
	}
	pool, err := db.DB()
	if err != nil {
		return err
	}
	defer pool.Close()
	return db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		read := tx
		if lockRow {
			read = tx.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate})
		}
		var account Account
		if err := read.First(&account, 1).Error; err != nil {
			return err
		}
		return tx.Model(&account).Update("balance", account.Balance+1).Error
	})
}

func noDepositIsLost(ctx context.Context, p *sim.Process, deposits []string) error {
	var balance int
	if err := p.SQL().QueryRowContext(ctx, `SELECT balance FROM accounts`).Scan(&balance); err != nil {
		return err
	}
	if balance < len(deposits) {
		return fmt.Errorf("the balance is %d after %d deposits", balance, len(deposits))
	}
	return nil
}

func TestGORM(t *testing.T) {
	for _, c := range []struct {
		name   string
		server sim.Database
		open   func(dsn string) gorm.Dialector
		dsn    string
	}{
		{"MySQL", simsql.MySQL(accounts), mysql.Open, "app:secret@tcp(db.invalid:3306)/app?parseTime=true"},
		{"PostgreSQL", simpg.Postgres(accounts), postgres.Open, "postgres://app:secret@db.invalid/postgres"},
	} {
		for _, want := range []model.Verdict{model.Violated, model.Proved} {
			t.Run(c.name+"/"+string(want), func(t *testing.T) {
				expect(t, want, locksim.Program{
					Database: c.server, Processes: 2, Faults: &sim.Faults{Crashes: 1, Pauses: 1, LostReplies: 1, Total: 1},
					Invariants: []locksim.Invariant{{Name: "no-deposit-is-lost", Holds: noDepositIsLost}},
					Run: func(ctx context.Context, p *sim.Process) error {
						err := deposit(ctx, c.open(c.dsn), want == model.Proved)
						if err == nil {
							p.Effect("confirms a deposit")
						}
						return err
					},
				})
			})
		}
	}
}
