SELECT memory_create_bucket('support');
SELECT memory_insert('support', 'chat-1', 'ann', 'My knee hurts.');
SELECT memory_insert('support', 'chat-2', 'bob', 'See you on Monday.');
