-- An application's schema, with much that is not simulated. shop-mysqldump.sql and shop-mariadb-dump.sql are what
-- "mysqldump --routines --events --databases shop" of MySQL 8.4, and the same of MariaDB 10.11, made of it.
CREATE TABLE customers (
  id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
  email VARCHAR(255) NOT NULL,
  name VARCHAR(80) NOT NULL DEFAULT '',
  bio TEXT,
  born DATE,
  flags SET('vip', 'late') NOT NULL DEFAULT '',
  verified BIT(1) NOT NULL DEFAULT b'0',
  UNIQUE KEY by_email (email(64)),
  FULLTEXT KEY by_bio (bio)
) COMMENT 'people; and firms' STATS_PERSISTENT=0;
CREATE TABLE orders (
  id BIGINT AUTO_INCREMENT PRIMARY KEY,
  customer_id BIGINT UNSIGNED NOT NULL,
  state ENUM('new', 'paid') NOT NULL DEFAULT 'new',
  quantity INT NOT NULL,
  price DECIMAL(10, 2) NOT NULL,
  total DECIMAL(12, 2) GENERATED ALWAYS AS (quantity * price) STORED,
  KEY by_state (state),
  CONSTRAINT ordered_by FOREIGN KEY (customer_id) REFERENCES customers (id) ON DELETE CASCADE,
  CONSTRAINT not_empty CHECK (quantity > 0)
);
CREATE TABLE jobs (
  id INT AUTO_INCREMENT PRIMARY KEY,
  owner VARCHAR(40),
  run_at DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
  payload JSON,
  weight DOUBLE NOT NULL DEFAULT 1,
  trace CHAR(36) DEFAULT (UUID()),
  KEY newest (run_at DESC)
);
CREATE TABLE locks (name VARCHAR(64) PRIMARY KEY, owner VARCHAR(40) NOT NULL, until DATETIME(6) NOT NULL);
CREATE TABLE stock (id INT PRIMARY KEY, amount INT NOT NULL);
CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY, what VARCHAR(80));
CREATE TABLE sessions (id INT PRIMARY KEY, seen DATETIME);
CREATE TABLE hits (id INT, year INT) PARTITION BY RANGE (year) (PARTITION old VALUES LESS THAN (2025), PARTITION rest VALUES LESS THAN MAXVALUE);
CREATE TABLE places (id INT PRIMARY KEY, spot POINT NOT NULL, SPATIAL KEY (spot)) ENGINE=MyISAM;
INSERT INTO customers (email, name, bio, born, flags, verified) VALUES ('zoe@example.com', 'Zoë', 'It''s; fine', '1990-02-03', 'vip', b'1');
INSERT INTO orders (customer_id, quantity, price) VALUES (1, 2, 9.95);
INSERT INTO jobs (run_at, payload, weight, trace) VALUES ('2025-01-01 00:00:00', '{"to": "a;b"}', 1e-30, 'none');
INSERT INTO locks VALUES ('settle', '', '2000-01-01');
INSERT INTO stock VALUES (1, 5);
INSERT INTO hits VALUES (1, 2024);
INSERT INTO places VALUES (1, POINT(1, 2));
CREATE VIEW unpaid AS SELECT o.id, c.email FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.state = 'new';
CREATE TRIGGER log_stock AFTER UPDATE ON stock FOR EACH ROW BEGIN
  IF NEW.amount < 0 THEN
    INSERT INTO audit (what) VALUES ('short; sorry');
  END IF;
END;
CREATE PROCEDURE forget_sessions() BEGIN
  DELETE FROM sessions WHERE seen < NOW() - INTERVAL 1 DAY;
END;
CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n;
CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01 00:00:00' DO CALL forget_sessions();
