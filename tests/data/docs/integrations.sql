CREATE TABLE n8n_chat_histories (id serial PRIMARY KEY, session_id varchar(255) NOT NULL, message jsonb NOT NULL);
INSERT INTO n8n_chat_histories (session_id, message) VALUES ('42', '{"type": "human", "content": "Hello"}');
