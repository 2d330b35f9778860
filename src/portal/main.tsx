import { render } from 'preact';
import { App } from './app.js';
import { reportHeight } from './host/frame-height.js';
import './styles/index.css';

render(<App />, document.body);
reportHeight();
