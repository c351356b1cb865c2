SELECT memory_create_bucket('support', 'off');
SELECT count(memory_insert('support', 'chat-' || n % 5, 'user-' || n % 5, 'once plaintext'))
FROM generate_series(1, 2500) AS n;
SELECT memory_set_summary('support', 'chat-0', 'once plaintext');
CREATE TABLE notes (id bigint PRIMARY KEY, owner text, body text);
INSERT INTO notes SELECT n, 'user-' || n % 5, 'a note' FROM generate_series(1, 2500) AS n;
ANALYZE;
CHECKPOINT;
