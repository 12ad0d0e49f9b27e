-- The engine joins by the equality that the arms share, so that is the key which is measured.

--- schema
CREATE TABLE visits (id BIGINT, page STRING, shop INT, price DECIMAL(8, 2), seen TIMESTAMP, score DOUBLE);
CREATE TABLE pages (page STRING, title STRING, shop INT, low INT, high INT);

--- evidence
-- v.page: 1,000,000 rows
--   'home': 450,000

--- input
SELECT v.id FROM visits v, pages p
WHERE (v.page = p.page AND v.shop = 1 AND p.low = 0) OR (p.page = v.page AND v.shop = 2 AND p.low = 5);

--- Spark 4
-- hot-join-key on (v.page)
-- declined (KeyOutsideOr): The join's equality stands in each arm of an OR. Write it once, as `a = b AND (... OR ...)`, which gives the same rows, and fix again.
-- fair shares: 5.0
-- note: The other side has few rows. If it always fits in memory, /*+ BROADCAST(p) */ avoids the shuffle altogether.
-- note: Spark's adaptive skew join applies here, but only to a partition over 256 MB.

--- Hive 4
-- hot-join-key on (v.page)
-- declined (KeyOutsideOr): The join's equality stands in each arm of an OR. Write it once, as `a = b AND (... OR ...)`, which gives the same rows, and fix again.
-- fair shares: 5.0
-- note: The other side has few rows. If it always fits in memory, a map join (hive.auto.convert.join and its size limit) avoids the shuffle altogether.
